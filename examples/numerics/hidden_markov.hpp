// A series y that switches between two levels: posteriordb's hmm_example.
#include <tercet/numerics.hpp>

TERCET_MODEL(HiddenMarkov, m) {
  Column y = m.column("y");
  auto to_low = m.parameters("to_low", 2, Uniform(0, 1));  // From each state.
  Real low = m.parameter("low", TruncatedNormal(3, 1, 0, inf));
  Real high = m.parameter("high", TruncatedNormal(10, 1, 0, inf));
  m.exclude_if(high < low);

  auto transition = [&](int from, int to) { return to == 0 ? to_low[from] : 1 - to_low[from]; };
  auto emission = [&](int t, int k) { return log_density(Normal(k == 0 ? low : high, 1), y[t]); };
  m.add(hmm_log_density(m, 2, y.size(), 0.5, transition, emission));
}
