#include <fmt/core.h>

#include "host/app/cli/commands.hpp"
#include "host/app/prediction/output.hpp"
#include "host/io/export/output_folder.hpp"

namespace tercet {
namespace {

struct PredictCommand {
  std::string folder;
  PredictionRequest request;
  std::string out;
  bool overwrite = false;
  bool as_json = false;

  void declare(const Options& options) {
    options.text("DIR", folder, "A folder that tercet run --out wrote");
    add_prediction_options(options, request);
    options.path("--out", out, "DIR", "Save each value's summary, and the draws, there");
    options.flag("--overwrite", overwrite, "Replace earlier predictions in --out");
    options.flag("--json", as_json, "Print JSON, with each value's summary");
  }

  int run() const {
    const RunRecord run = load_run(folder);
    const OutputFolder to = {out, PredictionOutput::file_names()};
    if (!out.empty() && !overwrite) to.require_vacant();
    const Prediction prediction = predict(run, request);
    ThreadPool pool(request.threads);
    const PredictionOutput output(prediction, pool);
    if (!out.empty()) {
      to.clear();
      output.save(out, pool);
    }
    fmt::print("{}", as_json ? output.json() : output.text());
    return prediction.is_of_sound_run || prediction.is_prior ? 0 : exit_unreliable;
  }
};

}  // namespace

Command predict_command() {
  return make_command<PredictCommand>(
      "predict", "Simulate data from a saved run, to check it or for new rows");
}

}  // namespace tercet
