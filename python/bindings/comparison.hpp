// Comparisons and tables of finished runs.
#pragma once

#include "host/app/comparison/model_comparison.hpp"
#include "python/bindings/arrays.hpp"

namespace tercet::python {

// As cross_validate, without the GIL.
Loo loo_of(const RunRecord& run, const DrawColumns& terms, int threads, bool hears_ctrl_c);

// Declares Record, Loo and the functions on them.
void bind_comparison(nb::module_& module);

}  // namespace tercet::python
