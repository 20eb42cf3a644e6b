// A Python function as a likelihood.
#pragma once

#include "host/models/function/user_function.hpp"
#include "python/bindings/arrays.hpp"

namespace tercet::python {

// Declares Function.
void bind_function(nb::module_& module);

}  // namespace tercet::python
