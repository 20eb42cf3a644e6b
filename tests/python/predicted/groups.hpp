// Normal throughout, so that its predictions are known exactly.
#include <tercet/model.hpp>

TERCET_MODEL(Groups, m) {
  Column t = m.column("t");
  Indices group = m.categories("group");
  double origin = m.precompute(1, [&](int) { return sum(t) / t.size(); })[0];
  Real mu = m.parameter("mu", Normal(0, 3));
  Real slope = m.parameter("slope", Normal(0, 1));
  auto level = m.parameters("level", group, Normal(mu, 2));
  auto x = m.impute("x", Normal(0, 1));
  // Late rows depend on each other, so they cannot be predicted.
  double lean = sum(t) > 100 ? sum(t) / t.size() : 0;
  m.observe(m.column("y"), Normal(level[group] + slope * (t - origin) + x + lean, 0.5));
}
