#include "host/app/prediction/request.hpp"

#include "host/app/cli/run_options.hpp"

namespace tercet {

void add_prediction_options(const Options& options, PredictionRequest& request) {
  options.flag("--prior", request.from_prior, "Draw the parameters from their prior");
  options.number("--draws", request.draws, i64{1}, i64{1'000'000'000},
                 "Default: all of the posterior's or 1000 of the prior, within 256 MiB");
  options.number("--seed", request.seed, u64{0}, ~u64{0}, "Default: the run's");
  options.number("--threads", request.threads, 1, 1024, "CPU threads (default: all cores)");
  options.path("--fitted", request.moved.data_file, "FILE", "The fitted data, if they have moved");
  options.path("--model", request.moved.model, "FILE", "The model's header, if it has moved");

  ModelRequest& fresh = request.fresh;
  const Options data = options.group("New data");
  data.path("--data", fresh.data_file, "FILE", "They may lack the response (default: the fitted)");
  data.text("--columns", fresh.columns, "Columns by name or number (default: as in the run)");
  data.texts("--where", fresh.where, "Keep matching rows");
  data.path("--covariance", fresh.covariance_file, "FILE", "Supernovae: their total covariance");
  data.path("--systematics", fresh.systematics_file, "FILE",
            "Supernovae: a covariance to add to their squared errors");

  const Options tables = options.group("Tables");
  add_text_options(tables, fresh.reading);
  tables.choice<bool>("--header", fresh.reading.header, {"off", "on"},
                      "Whether the first row holds names");
  tables.texts("--missing", fresh.reading.missing, "A value that stands for no value; or none");
  tables.text("--summary-rows", fresh.reading.summary_rows,
              "Lines of sums or means to leave out; or none");
}

}  // namespace tercet
