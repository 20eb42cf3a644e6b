#include "host/stats/extremes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "host/base/buffer.hpp"
#include "kernels/reductions/moments.hpp"

namespace tercet {

double Extremes::range() const { return std::max(high - low, std::numeric_limits<double>::min()); }

std::optional<Extremes> finite_extremes(Device& device, const double* values, i64 count,
                                        const double* weights) {
  const std::vector<double> found = reduce(device, 1, count, DrawExtremes{{}, values, {weights}});
  if (!std::isfinite(found[0])) return std::nullopt;
  return Extremes{-found[1], found[0]};
}

i64 index_of_largest(Device& device, const double* values, i64 count) {
  Buffer<double> largest(device, 1);
  device.reduce(1, count, FoldValues<Largest>{{}, values, count}, largest.data());
  const double place = -reduce(device, 1, count, FirstPlace{{}, values, largest.data()}).front();
  return place < count ? static_cast<i64>(place) : 0;
}

}  // namespace tercet
