// All that a user asks of a prediction.
#pragma once

#include "host/app/cli/options.hpp"
#include "host/base/thread_pool.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// 256 MiB.
inline constexpr i64 most_predicted_values = i64{1} << 25;
inline constexpr i64 most_plotted_values = i64{1} << 23;

struct PredictionRequest {
  bool from_prior = false;
  std::optional<i64> draws = {};  // By default all, or as many as make `most_values`.
  i64 most_values = most_predicted_values;
  std::optional<u64> seed = {};  // By default the run's.
  int threads = available_threads();

  ModelRequest fresh = {};  // New data, if it names any.
  // The header and the fitted data, where they are no longer as the run names them.
  ModelRequest moved = {};
  // The run's own request and the folder that its paths start from, if a program still holds them.
  std::optional<ModelRequest> original = {};
  std::string working_folder = {};

  bool has_new_data() const { return !fresh.data_file.empty(); }
};

void add_prediction_options(const Options& options, PredictionRequest& request);

}  // namespace tercet
