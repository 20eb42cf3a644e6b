#include "host/samplers/mode_map.hpp"

#include <algorithm>
#include <cmath>

#include "host/diagnostics/weighted.hpp"

namespace tercet {

ModeMap::ModeMap(const Target& target, const PointCloud& draws) : scanned_(target.scanned()) {
  if (scanned_ < 0) {
    partition_.emplace(draws);
    return;
  }
  peaks_ = find_peaks(draws.parameters[scanned_], draws.weights,
                      2 * target.parameters[scanned_].scan_step);
  std::ranges::sort(peaks_, {}, &Peak::low);
}

int ModeMap::label_count() const {
  return partition_ ? partition_->size() : static_cast<int>(peaks_.size()) + 1;
}

std::vector<int> ModeMap::label(const PointCloud& points) const {
  if (partition_) return partition_->label(points);
  std::vector<int> labels(points.size());
  std::ranges::transform(points.parameters[scanned_], labels.begin(), [&](double value) {
    const auto peak = std::ranges::lower_bound(peaks_, value, {}, &Peak::high);
    return static_cast<int>((peak != peaks_.end() && value >= peak->low ? peak : peaks_.end()) -
                            peaks_.begin());
  });
  return labels;
}

std::vector<Mode> ModeMap::summarize(const PointCloud& points, std::span<const int> labels,
                                     int chains, ThreadPool* pool) const {
  std::vector<Mode> modes = summarize_modes(points, labels, chains, pool);
  std::erase_if(modes, [&](const Mode& mode) { return !is_mode(mode.label); });
  if (partition_) return modes;
  // Where no draw fell, the floor may still hold the weight of one or two.
  const double size =
      points.weights.empty() ? static_cast<double>(labels.size()) : kish_ess(points.weights);
  for (Mode& mode : modes)
    mode.weight_err = std::hypot(mode.weight_err, border_error(mode.label), 2 / size);
  // A peak that rests on a few heavy draws looks narrow, but none is narrower than the heaviest.
  for (Mode& mode : modes) {
    const double doubt = mode.weight_err / mode.weight;
    for (std::size_t i = 0; doubt > 0.1 && i < mode.sd.size(); ++i) {
      mode.center_err[i] = std::max(mode.center_err[i], doubt * modes.front().sd[i]);
    }
  }
  return modes;
}

const ModeMap& mode_map_of(const Target& target, Result& result) {
  if (!result.mode_map) result.mode_map = std::make_shared<ModeMap>(target, result.draws.cloud());
  return *result.mode_map;
}

}  // namespace tercet
