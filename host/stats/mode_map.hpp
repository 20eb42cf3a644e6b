// Which mode each point belongs to.
#pragma once

#include <optional>
#include <vector>

#include "host/base/target.hpp"
#include "host/stats/modes.hpp"
#include "host/stats/peaks.hpp"
#include "host/stats/result.hpp"

namespace tercet {

// In general the modes divide all of space between them. Along a scanned parameter they are its
// peaks alone, and the floor between them has a last label, which is no mode.
class ModeMap {
 public:
  ModeMap(const Target& target, const PointCloud& draws);

  int label_count() const;
  bool is_mode(int label) const { return partition_ || label < std::ssize(peaks_); }
  Labels label(const PointCloud& points) const;

  // Returns the modes by falling weight. `chains` means what it does in summarize_modes.
  std::vector<Mode> summarize(const PointCloud& points, const Labels& labels, int chains) const;
  std::vector<Mode> summarize(const PointCloud& points) const {
    return summarize(points, label(points), 0);
  }

  // The error in a mode's weight that comes from where its border was drawn.
  double border_error(int label) const { return partition_ ? 0 : peaks_[label].edge_weight; }

 private:
  int scanned_;
  std::vector<Peak> peaks_;  // In rising order.
  std::optional<ModePartition> partition_;
};

// The map is made from the draws as they are when it is first asked for, which defines the labels
// of the modes.
const ModeMap& mode_map_of(const Target& target, Result& result);

}  // namespace tercet
