// A straight line through points with errors, and scatter of its own.
//   tercet run examples/line.hpp --data examples/line.csv
#include <tercet/model.hpp>

TERCET_MODEL(Line, m) {
  Column x = m.column("x");
  Column y = m.column("y");
  Column y_err = m.column("y_err");

  Real slope = m.parameter("slope", Normal(0, 10));
  Real intercept = m.parameter("intercept", Normal(0, 100));
  Real scatter = m.parameter("scatter", HalfNormal(5));

  m.observe(y, Normal(slope * x + intercept, hypot(y_err, scatter)));
  m.derived("y_at_10", slope * 10 + intercept);
}
