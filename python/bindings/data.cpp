#include "python/bindings/data.hpp"

#include <fmt/format.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "host/base/input_error.hpp"

namespace tercet::python {
namespace {

// A name, and the fields of Column in _columns.py.
using NamedColumn =
    std::tuple<std::string, std::optional<InArray>, std::vector<std::string>, bool, std::string>;

std::vector<double> copy_of(const std::optional<InArray>& array) {
  if (!array) return {};
  return {array->data(), array->data() + array->size()};
}

MemoryData table_data(const std::vector<NamedColumn>& given) {
  auto columns = std::make_shared<std::vector<table::Column>>();
  for (const auto& [name, numbers, texts, is_text, unit] : given)
    columns->push_back({name, is_text, unit, copy_of(numbers), texts});
  return {.table = std::move(columns)};
}

MemoryData array_data(const std::vector<NamedColumn>& given) {
  auto arrays = std::make_shared<std::map<std::string, DataArray>>();
  for (const auto& [name, numbers, texts, is_text, unit] : given) {
    const int dimensions = numbers ? static_cast<int>(numbers->ndim()) : 1;
    if (dimensions > 2)
      throw InputError(fmt::format("the data '{}' have over two dimensions. Reshape them.", name));
    (*arrays)[name] = {copy_of(numbers), dimensions,
                       dimensions == 2 ? static_cast<int>(numbers->shape(1)) : 1, texts};
  }
  return {.arrays = std::move(arrays)};
}

}  // namespace

void bind_data(nb::module_& module) {
  const nb::class_<MemoryData> data(module, "Data");
  module.def("table_data", table_data);
  module.def("array_data", array_data);
}

}  // namespace tercet::python
