#include "host/stats/point_cloud.hpp"

#include <algorithm>
#include <stdexcept>

namespace tercet {

std::size_t PointCloud::size() const {
  const std::size_t count = parameters.empty() ? weights.size() : parameters.front().size();
  const auto fits = [&](std::span<const double> column) { return column.size() == count; };
  if (!std::all_of(parameters.begin(), parameters.end(), fits) ||
      !(weights.empty() || fits(weights))) {
    throw std::invalid_argument("parameters and weights differ in their number of points");
  }
  return count;
}

std::vector<double> PointCloud::fetch(RowList rows) const {
  std::vector<double> values(parameters.size() * rows.count);
  Mirror<double> lent(*device, values, Mirror<double>::blank);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    device->for_each(rows.count,
                     GatherRows{parameters[i].data(), 1, rows, lent.data() + i * rows.count});
  }
  lent.fetch();
  return values;
}

Buffer<double> gather_rows(Device& device, const double* from, int width, RowList rows) {
  Buffer<double> gathered(device, rows.count * width);
  device.for_each(rows.count, GatherRows{from, width, rows, gathered.data()}, width);
  return gathered;
}

}  // namespace tercet
