// Hares and the lynxes that eat them: posteriordb's lotka_volterra.
#include <tercet/numerics.hpp>

TERCET_MODEL(LotkaVolterra, m) {
  auto rate = m.parameters("rate", 2, TruncatedNormal(1, 0.5, 0, inf));  // Of birth, and of death.
  auto hunt = m.parameters("hunt", 2, TruncatedNormal(0.05, 0.05, 0, inf));
  auto start = m.parameters("z_init", 2, LogNormal(log(10.0), 1));
  auto sigma = m.parameters("sigma", 2, LogNormal(-1, 1));
  auto growth = [](auto /*t*/, auto z, auto dz, auto birth, auto loss, auto death, auto gain) {
    dz[0] = (birth - loss * z[1]) * z[0];
    dz[1] = (gain * z[0] - death) * z[1];
  };
  auto z = solve_ode<2>(m, growth, start, 0, m.column("ts"), Tolerance{.absolute = 0}, rate[0],
                        hunt[0], rate[1], hunt[1]);
  m.exclude_if(z.failed());
  m.observe(m.column("y_init"), LogNormal(log(start), sigma));
  Matrix y = m.matrix("y");
  for (int k = 0; k < 2; ++k) m.observe(y.column(k), LogNormal(log(z.column(k)), sigma[k]));
}
