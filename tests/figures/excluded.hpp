// The likelihood is zero on 99.2% of the prior.
#include <tercet/model.hpp>

TERCET_MODEL(Excluded, m) {
  Real x = m.parameter("x", Uniform(-50, 50));
  Real y = m.parameter("y", Uniform(-50, 50));
  m.exclude_if(x * x + y * y >= 25);
  m.add(-0.5 * (x * x + y * y));
}
