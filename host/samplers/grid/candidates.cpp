#include "host/samplers/grid/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/reductions/grid_draws.hpp"

namespace tercet {
namespace {

// A candidate costs about as much as so many elements of a sum.
constexpr i64 candidate_width = 16;

}  // namespace

Candidates::Candidates(Device& device, const Target& target, const Prior* priors, const Mesh& mesh,
                       int count)
    : device_(device),
      priors_(priors),
      count_(count),
      linear_(static_cast<int>(target.linear.size())),
      axes_(static_cast<int>(target.axes(Space::collapsed).size())),
      cells_(device, std::ssize(mesh.cells) + std::ssize(mesh.floor.cells)),
      running_masses_(device),
      places_(device),
      points_(device, i64{count} * axes_ + 1),  // Not null even with no axes: null ends a worker.
      log_heights_(device, count),
      streams_(device, count),
      log_like_(device, count),
      log_prior_(device, count),
      extras_(device, i64{count} * conditional_size(linear_)),
      linear_values_(device, i64{count} * linear_),
      columns_(device, i64{count} * (target.dim() + 1)) {
  std::vector<double> masses;
  masses.reserve(cells_.size());
  double total = 0;
  for (const std::span<const GridCell> cells :
       {std::span(mesh.cells), std::span(mesh.floor.cells)}) {
    if (cells.empty()) continue;
    device.copy(Direction::upload,
                {cells_.data() + masses.size(), cells.data(), cells.size_bytes()});
    for (const GridCell& cell : cells)
      masses.push_back(total += std::exp(cell.log_ceiling + cell.log_volume - mesh.log_z));
  }
  running_masses_.assign(masses);
  std::vector<int> places = target.axes(Space::collapsed);
  places.insert(places.end(), target.linear.begin(), target.linear.end());
  places_.assign(places);
}

EvaluateJob<Space::collapsed> Candidates::propose(u64 seed, u32 round) {
  device_.for_each(
      count_,
      ProposeInCells{seed, round, axes_, cells_.data(), running_masses_.data(),
                     running_masses_.size(), points_.data(), log_heights_.data(), streams_.data()},
      candidate_width);
  return {{count_, axes_},   points_.data(), log_like_.data(),
          log_prior_.data(), extras_.data(), conditional_size(linear_)};
}

Candidates::Kept Candidates::keep(Draws& draws, i64 first) {
  using Of = CompleteCandidates;
  Labels fates = {Buffer<int>(device_, count_), Of::fate_count};
  device_.for_each(count_,
                   Of{count_, draws.dim(), axes_, linear_, priors_, places_.data(), points_.data(),
                      log_heights_.data(), streams_.data(), log_like_.data(), log_prior_.data(),
                      extras_.data(), linear_values_.data(), columns_.data(), fates.values.data()},
                   candidate_width);
  const RowGroups groups(fates);
  const RowList kept = groups[Of::kept];
  const RowList taken = {kept.rows, std::min(kept.count, draws.count() - first)};
  for (int i = 0; i <= draws.dim(); ++i) {
    device_.for_each(taken.count, GatherRows{columns_.data() + i64{i} * count_, 1, taken,
                                             draws.column(i) + first});
  }
  const double share_taken = kept.count > 0 ? 1.0 * taken.count / kept.count : 1;
  return {taken.count, taken.count + share_taken * groups[Of::outside_priors].count};
}

}  // namespace tercet
