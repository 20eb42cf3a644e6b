// Sets a saved run's model up again, to predict.
#pragma once

#include "host/app/prediction/request.hpp"
#include "host/io/results/run_record.hpp"
#include "host/models/prediction/predictor.hpp"

namespace tercet {

// Whether predicting compiles and runs code of the user's.
bool is_of_header(const RunRecord& run);
// Whether only Python can simulate its model.
bool is_of_python(const RunRecord& run);

// `example` is one of the run's draws. Throws InputError.
Predictor recall_predictor(const RunRecord& run, std::span<const double> example,
                           const PredictionRequest& request);

}  // namespace tercet
