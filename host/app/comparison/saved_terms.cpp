#include "host/app/comparison/saved_terms.hpp"

#include <algorithm>

#include "host/app/cli/working_folder.hpp"
#include "host/app/figures/exact.hpp"
#include "host/app/run/run_checkpoints.hpp"
#include "host/base/refuse.hpp"
#include "host/models/linear/setup.hpp"

namespace tercet {
namespace {

// Only a checkpoint has all the options by which the table was read.
std::optional<Setup> linear_again(const RunRecord& run) {
  if (run.model != "linear" || !CheckpointFiles(run.folder).any()) return std::nullopt;
  const Origin origin = read_origin(run.folder);
  if (origin.words.empty()) return std::nullopt;
  RunCommand request;
  parse_options([&](const Options& options) { request.declare(options); }, origin.words);
  const std::filesystem::path start = working_folder(origin, run.folder, request);
  ModelRequest& model = request.model;
  model.data_file = start / model.data_file;
  if (model.linear.response.ends_with(".npy"))
    model.linear.response = start / model.linear.response;
  model.needs_pointwise = true;
  Setup setup = set_up_linear(model);
  if (setup.inputs_hash != run.data.inputs_hash || setup.target.shown_names() != run.names)
    refuse("the data have changed since the run in {}. Put them back, or run again.", run.folder);
  return setup;
}

[[noreturn]] void refuse_without_terms(const RunRecord& run) {
  if (run.model == "function") {
    refuse(
        "{} has only the sum of its log likelihood. Give tercet.sample, as pointwise=, a function "
        "that returns the terms.",
        run.folder);
  }
  if (run.data.rows == 0)
    refuse("{} has no separate observations. Give the model a term for each.", run.folder);
  refuse(
      "{} lacks each observation's log likelihood. Run it with --pointwise. If it has a "
      "checkpoint, tercet resume with that option needs no new draws.",
      run.folder);
}

}  // namespace

DrawColumns saved_terms(const RunRecord& run) {
  const SavedTable table = run.read_draws(run.names);
  if (auto stored = run.read_beside(table, pointwise_file_name)) {
    const auto terms = std::make_shared<const SavedTable>(std::move(*stored));
    return {terms->names, terms->chains, terms->length(), [terms](i64 row, double* values) {
              for (const std::vector<double>& column : terms->columns) *values++ = column[row];
            }};
  }
  std::optional<Setup> again = set_up_again(run);
  if (!again) again = linear_again(run);
  if (!again) refuse_without_terms(run);
  if (!again->model->has_pointwise())
    refuse("in {}, {}.", run.folder, again->model->why_no_pointwise());

  const auto setup = std::make_shared<const Setup>(std::move(*again));
  const auto draws =
      std::make_shared<Draws>(static_cast<int>(run.names.size()), table.chains, table.length());
  for (int i = 0; i < draws->dim(); ++i) std::ranges::copy(table.columns[i], draws->column(i));
  const Pointwise terms = setup->model->pointwise(*setup, *draws, draws->equal_weight_picks(0));
  return {std::vector<std::string>(terms.observations), table.chains, table.length(),
          [setup, draws, terms](i64 row, double* values) { terms.fill(row, values); }};
}

}  // namespace tercet
