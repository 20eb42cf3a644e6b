// A normal distribution of many dimensions. It reads JSON with the matrix `precision`.
#include <tercet/model.hpp>

TERCET_MODEL(CorrelatedNormal, m) {
  Matrix precision = m.matrix("precision");
  auto x = m.parameters("x", precision.rows(), Flat());

  m.add(-0.5 * quadratic_form(precision, x));
}
