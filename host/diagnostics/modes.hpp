// Finds well-separated modes in a set of draws, and weighs them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/diagnostics/principal_axes.hpp"

namespace tercet {

// Points stored parameter after parameter.
struct PointCloud {
  std::vector<std::span<const double>> parameters;
  std::span<const double> weights;  // Empty for equal weights.

  // The number of points. Throws std::invalid_argument if the spans disagree about it.
  std::size_t size() const;
  double weight(std::size_t point) const { return weights.empty() ? 1 : weights[point]; }
};

// Divides parameter space at the valleys between modes.
class ModePartition {
 public:
  explicit ModePartition(const PointCloud& draws);

  int size() const;

  // The mode, from 0 to size() - 1, of each point. The points need not be the original draws.
  std::vector<int> label(const PointCloud& points) const;

 private:
  // A node of a binary tree: a cut across `axis`, or a mode when that is empty.
  struct Node {
    diagnostics::Axis axis;
    double threshold = 0;
    std::size_t below = 0;  // The child above the threshold follows this one.
    int mode = 0;
  };

  std::vector<Node> nodes_;  // Parents precede their children.
  std::size_t dimension_ = 0;
  int size_ = 0;
};

class ThreadPool;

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
std::vector<Mode> summarize_modes(const PointCloud& points, std::span<const int> labels, int chains,
                                  ThreadPool* pool = nullptr);

// The share of the weight that has each label below `count`.
std::vector<double> shares_by_label(const PointCloud& points, std::span<const int> labels,
                                    int count);

// How often consecutive draws of one chain lie in different modes.
std::size_t count_crossings(std::span<const int> labels, int chains);

}  // namespace tercet
