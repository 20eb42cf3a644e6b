#include <scale.hpp>
#include <tercet/model.hpp>

#include "prior.hpp"

TERCET_MODEL(Censored, m) {
  auto y = m.column("y");
  auto censored = m.column("censored");
  Real mean = m.parameter("mean", Normal(0, prior_sd));
  for (int i = 0; i < y.size(); ++i) {
    if (censored[i] == 1) {
      m.add(log_phi((mean - y[i]) / sd));
    } else {
      m.observe(y[i], Normal(mean, sd));
    }
  }
}
