#pragma once

#include "host/io/results/run_record.hpp"
#include "host/models/prediction/predictor.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// `fresh` names new data, or is null. Throws InputError.
Predictor linear_predictor(const RunRecord& run, ModelRequest fitted, const ModelRequest* fresh);

}  // namespace tercet
