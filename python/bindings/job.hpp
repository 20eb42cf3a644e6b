#pragma once

#include "python/bindings/arrays.hpp"

namespace tercet::python {

// Declares Job: one run, from its request to its results.
void bind_job(nb::module_& module);

}  // namespace tercet::python
