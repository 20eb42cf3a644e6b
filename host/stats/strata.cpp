#include "host/stats/strata.hpp"

#include <algorithm>

namespace tercet {

Strata::Strata(Device& device, WeightList weights, RowList among)
    : among_(among), running_weights_(device) {
  if (weights.weights == nullptr) return;
  running_weights_ = gather_rows(device, weights.weights, 1, among);
  device.cumulate(running_weights_.data(), among.count, running_weights_.data());
}

double Strata::total() const {
  return running_weights_.size() > 0 ? running_weights_.read(among_.count - 1) : among_.count;
}

Buffer<u32> Strata::pick(i64 count, double offset, double turn) const {
  Buffer<u32> picks(running_weights_.device(), count);
  picks.device().for_each(
      count_stretches(count),
      PickStrata{among_, running_weights_.data(), count, offset, turn, picks.data()},
      stretch_length);
  return picks;
}

Buffer<u32> spread_rows(const PointCloud& points, i64 most) {
  const RowList all = points.all_rows();
  return Strata(*points.device, points.weight_list(), all)
      .pick(points.weights.empty() ? std::min(most, all.count) : most);
}

}  // namespace tercet
