#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/base/buffer.hpp"
#include "kernels/reductions/rows.hpp"

namespace tercet {

// Points stored parameter after parameter, in a device's memory.
struct PointCloud {
  std::vector<std::span<const double>> parameters;
  std::span<const double> weights;  // Empty for equal weights.
  Device* device = &host_device();

  // The number of points. Throws std::invalid_argument if the spans disagree about it.
  std::size_t size() const;
  RowList all_rows() const { return {nullptr, static_cast<i64>(size())}; }
  WeightList weight_list() const { return {weights.empty() ? nullptr : weights.data()}; }

  // The points must lie in the host's memory.
  double weight(std::size_t point) const { return weight_list()[point]; }

  // Copies some of the points to the host, as [parameter][row].
  std::vector<double> fetch(RowList rows) const;
};

inline RowList list_of(const Buffer<u32>& rows) { return {rows.data(), rows.size()}; }

inline std::span<const double> span_of(const Buffer<double>& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

// Some rows of an array that is [row][width].
Buffer<double> gather_rows(Device& device, const double* from, int width, RowList rows);

}  // namespace tercet
