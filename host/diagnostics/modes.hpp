// Finds well-separated modes in a set of draws, and weighs them.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tercet {

// Points stored parameter after parameter.
struct PointCloud {
  std::vector<std::span<const double>> parameters;
  std::span<const double> weights;  // Empty for equal weights.
};

// Divides parameter space at the valleys between modes.
class ModePartition {
 public:
  explicit ModePartition(const PointCloud& draws);

  int size() const;

  // The mode, from 0 to size() - 1, of each point. The points need not be the original draws.
  std::vector<int> label(const PointCloud& points) const;
};

struct Mode {
  double weight = 0;
  double weight_err = 0;
  std::vector<double> center;
  std::vector<double> sd;
};

// Modes by falling weight. With `chains` > 0 the points are that many chains, one after another,
// and errors allow for their autocorrelation; with 0 the points are independent.
std::vector<Mode> summarize_modes(const PointCloud& points, std::span<const int> labels, int chains);

// How often consecutive draws of one chain lie in different modes.
std::size_t count_crossings(std::span<const int> labels, int chains);

}  // namespace tercet
