#pragma once

#include "python/bindings/arrays.hpp"

namespace tercet::python {

// Declares Sampling: one run, from its request to its results.
void bind_sampling(nb::module_& module);

}  // namespace tercet::python
