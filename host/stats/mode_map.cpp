#include "host/stats/mode_map.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/strata.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

// The lightest peak still gets dozens of them.
constexpr std::size_t most_draws_for_peaks = 1 << 17;

std::vector<Peak> peaks_along(const PointCloud& line, double lobe) {
  if (line.size() > most_draws_for_peaks)
    return find_peaks(line.fetch(list_of(spread_rows(line, most_draws_for_peaks))), {}, lobe);
  return find_peaks(line.fetch(line.all_rows()),
                    download(*line.device, line.weights.data(), std::ssize(line.weights)), lobe);
}

}  // namespace

ModeMap::ModeMap(const Target& target, const PointCloud& draws) : scanned_(target.scanned()) {
  if (scanned_ < 0) {
    partition_.emplace(draws);
    return;
  }
  peaks_ = peaks_along({{draws.parameters[scanned_]}, draws.weights, draws.device},
                       2 * target.parameters[scanned_].scan_step);
  std::ranges::sort(peaks_, {}, &Peak::low);
}

int ModeMap::label_count() const {
  return partition_ ? partition_->size() : static_cast<int>(peaks_.size()) + 1;
}

Labels ModeMap::label(const PointCloud& points) const {
  if (partition_) return partition_->label(points);
  const int floor = label_count() - 1;
  std::vector<double> edges;
  std::vector<int> label_of_gap = {floor};
  for (int label = 0; label < floor; ++label) {
    edges.insert(edges.end(), {peaks_[label].low, peaks_[label].high});
    label_of_gap.insert(label_of_gap.end(), {label, floor});
  }
  return label_by_edges(*points.device, points.parameters[scanned_], edges, label_of_gap);
}

std::vector<Mode> ModeMap::summarize(const PointCloud& points, const Labels& labels,
                                     int chains) const {
  std::vector<Mode> modes = summarize_modes(points, labels, chains);
  std::erase_if(modes, [&](const Mode& mode) { return !is_mode(mode.label); });
  if (partition_) return modes;
  // Where no draw fell, the floor may still hold the weight of one or two.
  const double size = points.weights.empty() ? static_cast<double>(points.size())
                                             : weigh(*points.device, points.weights).kish_ess();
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
