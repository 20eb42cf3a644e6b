#include "host/stats/transport/map.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/mixture/mixture.hpp"

#include "host/stats/lanes.hpp"

namespace tercet {

TransportMap::TransportMap(const MapShape& shape)
    : dim_(static_cast<int>(shape.center.size())), numbers_(TransportLayout::size) {
  using Of = TransportLayout;
  double log_volume = dim_ * std::log(shape.scale) + shape.log_frame_volume;
  for (const double width : shape.width) log_volume += std::log(width);
  for (const double gain : shape.gains) log_volume += std::log1p(gain);
  numbers_[Of::freedom] = shape.freedom;
  numbers_[Of::rank] = static_cast<double>(shape.gains.size());
  numbers_[Of::nodes] = static_cast<double>(shape.nodes.size());
  numbers_[Of::frames] = shape.frames.empty() ? 0 : 2;
  numbers_[Of::scale] = shape.scale;
  numbers_[Of::log_volume] = log_volume;
  numbers_[Of::log_norm] = log_peak_density(shape.freedom, dim_);
  numbers_[Of::log_wide_norm] =
      log_peak_density(Defense::all_freedom, dim_) - dim_ * std::log(Defense::all_width);
  const std::vector<double> warps = shape.warps.empty() ? std::vector(dim_, -1.0) : shape.warps;
  for (const std::vector<double>* part :
       {&shape.center, &shape.width, &warps, &shape.gains, &shape.axes, &shape.frames})
    numbers_.insert(numbers_.end(), part->begin(), part->end());

  const std::size_t first_term = numbers_.size() + shape.nodes.size() * Of::node_size;
  std::vector<double> terms;
  const auto end_after = [&](const std::vector<MapTerm>& more) {
    for (const auto& [first, second, coefficient] : more)
      terms.insert(terms.end(), {1.0 * first, 1.0 * second, coefficient});
    return static_cast<double>(first_term + terms.size());
  };
  for (const MapNode& node : shape.nodes) {
    numbers_.insert(numbers_.end(),
                    {1.0 * node.index, end_after({}), end_after(node.means), end_after(node.scales),
                     node.shift, node.gain, node.weight, node.skew});
  }
  numbers_.insert(numbers_.end(), terms.begin(), terms.end());
}

TransportMap TransportMap::unwarped() const {
  TransportMap map = *this;
  std::fill_n(&map.numbers_[TransportLayout::size + 2 * dim_], dim_, -1);
  return map;
}

// `figures` gets the map, a batch of y and ln |dx / dy|, and writes `count` figures for each y.
template <class Figures>
std::vector<double> TransportMap::of_inverses(const Prior* priors, std::span<const double> points,
                                              int count, const Figures& figures) const {
  using diagnostics::Lanes;
  constexpr i64 width = Lanes::size;
  std::vector<Lanes> work(i64{dim_} * (2 + map_work_vectors));
  Lanes* const x = work.data();
  Lanes* const y = x + dim_;
  const MapView map(numbers_.data(), dim_, y + dim_);
  const i64 rows = std::ssize(points) / dim_;
  std::vector<double> all(rows * count);
  for (i64 first = 0; first < rows; first += width) {
    for (int i = 0; i < dim_; ++i) {
      decltype(x->data) lanes = {};
      for (i64 k = 0; k < width; ++k) lanes[k] = points[std::min(first + k, rows - 1) * dim_ + i];
      x[i] = lanes;
    }
    const Lanes log_volume = map.inverse(priors, x, y);
    figures(map, y, log_volume, x);
    for (i64 k = 0; k < width && first + k < rows; ++k) {
      for (int i = 0; i < count; ++i) all[(first + k) * count + i] = x[i].data[k];
    }
  }
  return all;
}

std::vector<double> TransportMap::whitened(const Prior* priors,
                                           std::span<const double> points) const {
  return of_inverses(priors, points, dim_,
                     [&](auto /*map*/, const auto* y, auto /*log_volume*/, auto* out) {
                       std::copy_n(y, dim_, out);
                     });
}

std::vector<double> TransportMap::squared_radii(const Prior* priors,
                                                std::span<const double> points) const {
  return of_inverses(priors, points, 1,
                     [&]<class T>(auto /*map*/, const T* y, T /*log_volume*/, T* out) {
                       *out = smaller(inner_product(y, y, dim_), T(1e200));
                     });
}

std::vector<double> TransportMap::log_densities(const Prior* priors,
                                                std::span<const double> points) const {
  return of_inverses(priors, points, 1, []<class T>(auto map, const T* y, T log_volume, T* out) {
    const T value = map.log_base(y) - log_volume;
    *out = select(fabs(value) < T(infinity()), value, T(-1e100));
  });
}

std::vector<double> TransportMap::images_of(std::span<const double> ys,
                                            std::vector<double>* log_volumes) const {
  std::vector<double> work(i64{dim_} * map_work_vectors);
  const MapView map(numbers_.data(), dim_, work.data());
  std::vector<double> points(ys.size());
  for (std::size_t at = 0; at < ys.size(); at += dim_) {
    const double log_volume = map.forward(&ys[at], &points[at]);
    if (log_volumes != nullptr) log_volumes->push_back(log_volume);
  }
  return points;
}

std::vector<double> TransportMap::draw(int count, double sd, u64 seed) const {
  std::vector<double> points = images_of(normal_draws(count, dim_, sd, seed));
  for (std::size_t at = 0; at < points.size(); ++at) {
    if (!std::isfinite(points[at])) points[at] = center()[at % dim_];
  }
  return points;
}

std::vector<double> normal_draws(int count, int dim, double sd, u64 seed) {
  std::vector<double> ys(i64{count} * dim);
  for (int k = 0; k < count; ++k)
    Random(seed, Purpose::search, k, 0).fill_normal(&ys[i64{k} * dim], dim);
  for (double& y : ys) y *= sd;
  return ys;
}

}  // namespace tercet
