// Predictive draws of finished runs.
#pragma once

#include "python/bindings/arrays.hpp"

namespace tercet::python {

// Declares PredictionRequest, Prediction and the functions on them.
void bind_prediction(nb::module_& module);

}  // namespace tercet::python
