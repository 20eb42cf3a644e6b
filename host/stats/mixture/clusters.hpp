// Covers points that are uniform in an unknown region with a few ellipsoids.
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "host/base/buffer.hpp"
#include "host/base/state_record.hpp"
#include "kernels/ellipsoids.hpp"

namespace tercet {

struct Cluster {
  std::vector<double> center;
  std::vector<double> factor;  // Of the covariance: lower triangular, by rows.
  double radius;               // Of the bounding ellipsoid, in sds.
  double log_volume;           // Of that ellipsoid.
  double share;                // Of the points.

  void serialize(Fields& fields) {
    fields("center", center);
    fields("factor", factor);
    fields("radius", radius);
    fields("log_volume", log_volume);
    fields("share", share);
  }

  bool has_dim(std::size_t dim) const { return center.size() == dim && factor.size() == dim * dim; }

  double log_determinant() const {
    double sum = 0;
    for (std::size_t i = 0; i < factor.size(); i += center.size() + 1) sum += std::log(factor[i]);
    return sum;
  }
};

// `points` is [point][dim], and `log_volume` the expected volume of their region.
std::vector<Cluster> find_clusters(std::span<const double> points, int dim, double log_volume);

// Cuts the points `depth` times over, whether or not that saves volume, to follow a curved shape.
// A piece of too few points, or that does not span the space, is left out.
std::vector<Cluster> cut_into_pieces(std::span<const double> points, int dim, int depth);

// Ellipsoids as kernels read them.
class EllipsoidTable {
 public:
  explicit EllipsoidTable(Device& device) : on_device_(device) {}

  // The clusters' shares, which must come to 1, are the weights. Returns the log of the unit in
  // which weight / det F is stored.
  double assign(std::span<const Cluster> clusters);
  EllipsoidSet on_device() const { return {on_device_.data(), count_}; }

 private:
  Buffer<double> on_device_;
  int count_ = 0;
};

}  // namespace tercet
