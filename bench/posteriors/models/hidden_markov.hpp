// posteriordb's hmm_example, by the forward algorithm.
#include <tercet/model.hpp>

TERCET_MODEL(HiddenMarkov, m) {
  Column y = m.column("y");

  // The chances of going to the first state, from the first and from the second.
  Real stay = m.parameter("stay", Uniform(0, 1));
  Real back = m.parameter("back", Uniform(0, 1));
  Real low = m.parameter("low", TruncatedNormal(3, 1, 0, inf));
  Real high = m.parameter("high", TruncatedNormal(10, 1, 0, inf));
  m.exclude_if(high < low);

  Real first = 0.5;
  for (int t = 0; t < y.size(); ++t) {
    Real one = log(first) + log_density(Normal(low, 1), y[t]);
    Real both = log_sum_exp(one, log1p(-first) + log_density(Normal(high, 1), y[t]));
    m.add(both);
    first = back + (stay - back) * exp(one - both);
  }
}
