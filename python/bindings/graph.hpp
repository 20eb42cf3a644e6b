#pragma once

#include "python/bindings/arrays.hpp"

namespace tercet::python {

void bind_graph(nb::module_& module);

}  // namespace tercet::python
