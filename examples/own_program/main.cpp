// The rate of a Poisson process, from a program of one's own.
#include <cstdio>
#include <tercet/sample.hpp>

TERCET_MODEL(Counts, m) {
  Real rate = m.parameter("rate", Gamma(2, 0.5));
  m.observe(m.column("counts"), Poisson(rate));
}

int main() {
  const tercet::Fit fit = tercet::sample<Counts>({{"counts", {{3, 7, 4, 6}}}}, {.seed = 1});
  std::printf("rate = %.4f +- %.4f, ln Z = %.4f\n", fit["rate"].mean, fit["rate"].sd,
              fit.result.log_z);
  return fit.ok() ? 0 : 3;
}
