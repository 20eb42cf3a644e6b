// Finds well-separated modes in a set of draws, and weighs them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/stats/labels.hpp"
#include "host/stats/principal_axes.hpp"

namespace tercet {

// Divides parameter space at the valleys between modes. Only a sample of each part leaves the
// draws' device.
class ModePartition {
 public:
  explicit ModePartition(const PointCloud& draws);

  int size() const;

  // The mode of each point. The points need not be the original draws, nor on their device.
  Labels label(const PointCloud& points) const;

 private:
  // A node of a binary tree: a cut across `axis`, or a mode when that is empty.
  struct Node {
    diagnostics::Axis axis;
    double threshold = 0;
    int next = 0;  // The mode, or the child below the threshold. The other child follows that.
  };

  static Labels label_rows(std::span<const Node> tree, const PointCloud& points, RowList rows);

  std::vector<Node> nodes_;  // Parents precede their children.
  std::size_t dimension_ = 0;
  int size_ = 0;
};

struct Mode {
  int label = 0;
  double weight = 0;
  double weight_err = 0;
  std::vector<double> center;
  std::vector<double> center_err;  // Its Monte Carlo standard error.
  std::vector<double> sd;
};

// Modes by falling weight. With `chains` > 0 the points are that many chains, one after another,
// and errors allow for their autocorrelation; with 0 the points are independent.
std::vector<Mode> summarize_modes(const PointCloud& points, const Labels& labels, int chains);

}  // namespace tercet
