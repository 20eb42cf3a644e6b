#include "host/samplers/periodic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tercet {
namespace {

// In turns from the prior's lower end: the circular mean, unless the cut opposite it would pass
// through a mode. Then opposite the emptiest sector.
double middle_turn(const Prior& prior, std::span<const double> values, const PointCloud& cloud) {
  constexpr int sectors = 32;
  const auto sector_of = [](double turn) {
    return static_cast<int>(sectors * (turn - std::floor(turn))) % sectors;
  };
  std::array<double, sectors> mass = {};
  double sine = 0;
  double cosine = 0;
  double total = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double turn = (values[k] - prior.low) / prior.scale;
    const auto direction = sincos_turns(turn);
    sine += cloud.weight(k) * direction.sine;
    cosine += cloud.weight(k) * direction.cosine;
    total += cloud.weight(k);
    // A sector counts its neighbours too, which keeps the cut clear of a narrow mode.
    for (const int shift : {sectors - 1, 0, 1})
      mass[(sector_of(turn) + shift) % sectors] += cloud.weight(k);
  }
  const double mean = std::atan2(sine, cosine) / two_pi;
  const auto* emptiest = std::ranges::min_element(mass);
  if (mass[sector_of(mean + 0.5)] <= 2 * *emptiest + 1e-3 * total) return mean;
  return (emptiest - mass.begin() + 0.5) / sectors + 0.5;
}

}  // namespace

void unroll_periodic(const Target& target, Draws& draws) {
  for (int i = 0; i < target.dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    if (!prior.periodic) continue;
    const double turn = middle_turn(prior, draws.parameter(i), draws.cloud());
    // A centre a hair below the lower end stays there, rather than showing at the upper end.
    const double middle = prior.low + prior.scale * (turn - std::floor(turn + 0.02));
    for (double& value : draws.parameter(i)) value = prior.wrap(value, middle);
  }
}

void wrap_periodic(const Target& target, Draws& draws) {
  for (int i = 0; i < target.dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    if (!prior.periodic) continue;
    for (double& value : draws.parameter(i)) value = prior.wrap(value, prior.center);
  }
}

}  // namespace tercet
