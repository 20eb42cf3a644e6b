#pragma once

#include "host/models/prediction/predictor.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// `fresh` names new data, or is null. Those need only the predictor's column. Throws InputError.
Predictor built_in_predictor(const Setup& fitted, const ModelRequest* fresh);

}  // namespace tercet
