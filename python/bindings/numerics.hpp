#pragma once

#include "python/bindings/arrays.hpp"

namespace tercet::python {

void bind_numerics(nb::module_& module);

}  // namespace tercet::python
