// A chain of bends, each of which feeds the next.
#include <tercet/model.hpp>

TERCET_MODEL(Rosenbrock, m) {
  auto x = m.parameters("x", m.integer("dim"), Uniform(-10, 10));

  for (int i = 0; i + 1 < x.size(); ++i)
    m.add(-2 * (100 * square(x[i + 1] - square(x[i])) + square(1 - x[i])));
}
