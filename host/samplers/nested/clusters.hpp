// Covers points that are uniform in an unknown region with a few ellipsoids.
#pragma once

#include <span>
#include <vector>

#include "host/backend.hpp"

namespace tercet {

struct Cluster {
  std::vector<double> center;
  std::vector<double> factor;  // Of the covariance: lower triangular, by rows.
  double radius;               // Of the bounding ellipsoid, in sds.
  double log_volume;           // Of that ellipsoid.
  double share;                // Of the points.
};

// `points` is [point][dim], and `log_volume` the expected volume of their region.
std::vector<Cluster> find_clusters(std::span<const double> points, int dim, double log_volume);

// Ellipsoids in the backend's memory.
class EllipsoidTable {
 public:
  explicit EllipsoidTable(std::pmr::memory_resource* memory) : records_(memory) {}

  void clear();
  // The weights must come to 1.
  void add(const Cluster& cluster, double radius, double weight);
  EllipsoidSet view() const { return {records_.data(), count_}; }

 private:
  Shared<double> records_;
  int count_ = 0;
  double total_weight_ = 0;
};

}  // namespace tercet
