// Names from a file, a vector, an angle about the ends of its range, and a value that may be NaN.
#include <tercet/model.hpp>

TERCET_MODEL(Sites, m) {
  auto site = m.categories("site");
  auto level = m.parameters("level", site, Normal(0, 5));
  m.parameters("spare", 6, Normal(0, 1));
  Real angle = m.parameter("angle", Periodic(0, 2 * pi));
  m.add(4 * cos(angle));
  m.observe(m.column("y"), Normal(level[site], 1));
  m.derived("root", sqrt(level[0]));
}
