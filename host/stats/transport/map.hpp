// Transport maps on the host. kernels/transport.hpp defines them. Arrays of points are
// [point][dim].
#pragma once

#include <span>
#include <vector>

#include "kernels/transport.hpp"

namespace tercet {

// A coefficient times two features, which kernels/curve.hpp numbers.
struct MapTerm {
  int first = 0;
  int second = 0;
  double coefficient = 0;
};

struct MapNode {
  int index = 0;
  std::vector<MapTerm> means = {};
  std::vector<MapTerm> scales = {};
  double shift = 0;
  double gain = 1;
  double weight = 0;
  double skew = 0;
};

struct MapShape {
  std::vector<double> center;
  std::vector<double> width;
  std::vector<double> gains = {};   // The c of each axis.
  std::vector<double> axes = {};    // [axis][dim]
  std::vector<MapNode> nodes = {};  // Each comes after those that its terms read.
  std::vector<double> warps = {};   // Each b, if any coordinate has one.
  std::vector<double> frames = {};  // The frame and its inverse, row by row, if there is one.
  double log_frame_volume = 0;
  double scale = 1;
  double freedom = infinity();
};

// The b of a coordinate with this centre.
double warp_at(const Prior& prior, double center);

class TransportMap {
 public:
  explicit TransportMap(const MapShape& shape);

  int dim() const { return dim_; }
  std::span<const double> numbers() const { return numbers_; }
  std::span<const double> center() const { return numbers().subspan(TransportLayout::size, dim_); }
  std::span<const double> width() const {
    return numbers().subspan(TransportLayout::size + dim_, dim_);
  }
  // ln |dx / dy|, for a map without nodes or warps.
  double log_volume() const { return numbers_[TransportLayout::log_volume]; }

  TransportMap unwarped() const;

  // In these, `priors` says which coordinates are angles, and may be null.
  std::vector<double> whitened(const Prior* priors, std::span<const double> points) const;
  std::vector<double> squared_radii(const Prior* priors, std::span<const double> points) const;
  // With the defensive parts.
  std::vector<double> log_densities(const Prior* priors, std::span<const double> points) const;

  std::vector<double> images_of(std::span<const double> ys,
                                std::vector<double>* log_volumes = nullptr) const;
  // The images of normal_draws(). A coordinate beyond its bounds is put at the centre.
  std::vector<double> draw(int count, double sd, u64 seed) const;

 private:
  template <class Figures>
  std::vector<double> of_inverses(const Prior* priors, std::span<const double> points, int count,
                                  const Figures& figures) const;

  int dim_;
  std::vector<double> numbers_;
};

// Point k takes the stream of chain k.
std::vector<double> normal_draws(int count, int dim, double sd, u64 seed);

// The eigenvalues of a symmetric matrix in rising order, and its eigenvectors as [axis][dim].
struct Spectrum {
  std::vector<double> values;
  std::vector<double> axes;
};

Spectrum spectrum_of(std::span<const double> matrix, int dim);

// Fits maps of several kinds to the first three quarters of the points, which have equal weights,
// and returns the one that gives the last quarter the highest density. So points that are
// correlated should lie together. Angles must be unrolled.
struct FittedMap {
  TransportMap map;
  double gain;  // In the mean log density of that quarter, over the earlier map if there is one.
};

// Without `priors` it undoes no bounds. A frame is tried only if asked for, since it takes longer.
FittedMap fit_map(const Prior* priors, std::span<const double> points, int dim,
                  const TransportMap* earlier = nullptr, bool tries_frame = false);

}  // namespace tercet
