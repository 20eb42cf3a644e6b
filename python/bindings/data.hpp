// Data in memory, from Python.
#pragma once

#include "host/models/setup.hpp"
#include "python/bindings/arrays.hpp"

namespace tercet::python {

struct MemoryData {
  decltype(ModelRequest::table) table = {};
  decltype(ModelRequest::arrays) arrays = {};
};

// Declares Data, table_data and array_data.
void bind_data(nb::module_& module);

}  // namespace tercet::python
