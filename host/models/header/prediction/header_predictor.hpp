#pragma once

#include "host/io/results/run_record.hpp"
#include "host/models/prediction/predictor.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// Compiles the header once more, to simulate. `example` is one of the run's draws, and `fresh`
// names new data, or is null. Throws InputError.
Predictor header_predictor(const RunRecord& run, std::span<const double> example,
                           const ModelRequest& fitted, const ModelRequest* fresh);

}  // namespace tercet
