#include <cmath>

#include "host/app/cli/text.hpp"
#include "host/app/comparison/model_comparison.hpp"
#include "host/base/refuse.hpp"

namespace tercet {

ModelComparison bayes_factors(std::span<const RunRecord> runs) {
  for (const RunRecord& run : runs) {
    if (run.evidence()) continue;
    refuse("{} has no evidence. Run it again with proper priors, and --sampler auto or nested.",
           run.folder);
  }
  ModelComparison comparison =
      compare_on_same_data(runs, ", and their likelihoods keep their normalising constants");
  comparison.rows = {{"run", "model", "ln Z", "ln B", "odds"}};
  for (const RunRecord& run : runs) {
    const bool is_first = &run == runs.data();
    const Estimate factor = {run.log_z.value - runs[0].log_z.value,
                             is_first ? 0 : std::hypot(run.log_z.error, runs[0].log_z.error)};
    comparison.runs.push_back({{"run", run.folder},
                               {"model", run.model},
                               {"log_z", run.log_z.value},
                               {"log_z_err", run.log_z.error},
                               {"log_bayes_factor", factor.value},
                               {"log_bayes_factor_err", factor.error}});
    comparison.rows.push_back({run.folder, run.model,
                               log_with_error(run.log_z.value, run.log_z.error),
                               is_first ? "-" : log_with_error(factor.value, factor.error),
                               is_first ? "-" : odds(factor.value)});
  }
  comparison.legend =
      "B is the Bayes factor for each run over the first. It depends on the priors' widths.";
  return comparison;
}

}  // namespace tercet
