#include "host/stats/periodic.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "kernels/reductions/angles.hpp"

namespace tercet {
namespace {

// In turns from the prior's lower end: the circular mean, unless the cut opposite it would pass
// through a mode. Then opposite the emptiest sector.
double middle_turn(const Turns& turns, const PointCloud& cloud) {
  constexpr int sectors = Turns::sectors;
  Device& device = *cloud.device;
  const i64 count = cloud.all_rows().count;
  Labels labels = {Buffer<int>(device, count), sectors};
  device.for_each(count, LabelBySector{turns, labels.values.data()});
  const std::vector<double> shares = shares_by_label(cloud, labels);
  // A sector counts its neighbours too, which keeps the cut clear of a narrow mode.
  std::array<double, sectors> mass = {};
  for (int k = 0; k < sectors; ++k)
    mass[k] = shares[(k + sectors - 1) % sectors] + shares[k] + shares[(k + 1) % sectors];
  const std::vector<double> direction =
      reduce(device, 1, count, DirectionSums{{}, turns, cloud.weight_list()});
  const double mean = std::atan2(direction[0], direction[1]) / two_pi;
  const auto* emptiest = std::ranges::min_element(mass);
  if (mass[Turns::sector_of(mean + 0.5)] <= 2 * *emptiest + 1e-3) return mean;
  return (emptiest - mass.begin() + 0.5) / sectors + 0.5;
}

}  // namespace

void unroll_periodic(const Target& target, Draws& draws) {
  for (int i = 0; i < target.dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    if (!prior.periodic) continue;
    const double turn = middle_turn({draws.column(i), prior.low, prior.scale}, draws.cloud());
    // A centre a hair below the lower end stays there, rather than showing at the upper end.
    const double middle = prior.low + prior.scale * (turn - std::floor(turn + 0.02));
    draws.device().for_each(draws.count(), WrapAngles{prior, middle, draws.column(i)});
  }
}

void wrap_periodic(const Target& target, Draws& draws) {
  for (int i = 0; i < target.dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    if (prior.periodic)
      draws.device().for_each(draws.count(), WrapAngles{prior, prior.center, draws.column(i)});
  }
}

}  // namespace tercet
