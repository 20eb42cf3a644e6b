// NumPy's arrays, in and out. All of this needs the GIL.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <initializer_list>
#include <span>
#include <vector>

namespace tercet::python {

namespace nb = nanobind;

using InArray = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;

inline std::span<const double> values_of(const InArray& array) {
  return {array.data(), array.size()};
}

// The array owns the values.
inline nb::object to_numpy(std::vector<double> values, std::initializer_list<std::size_t> shape) {
  auto* owned = new std::vector<double>(std::move(values));
  const nb::capsule owner(
      owned, [](void* held) noexcept { delete static_cast<std::vector<double>*>(held); });
  return nb::cast(nb::ndarray<nb::numpy, double>(owned->data(), shape, owner));
}

}  // namespace tercet::python
