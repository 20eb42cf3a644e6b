// What Python gives a run besides its options: data in memory, or a function.
#pragma once

#include "host/function/user_function.hpp"
#include "host/run/setup.hpp"
#include "python/bindings/arrays.hpp"

namespace tercet::python {

struct MemoryData {
  decltype(ModelRequest::table) table = {};
  decltype(ModelRequest::arrays) arrays = {};
};

// Declares Data, table_data, array_data and Function.
void bind_inputs(nb::module_& module);

}  // namespace tercet::python
