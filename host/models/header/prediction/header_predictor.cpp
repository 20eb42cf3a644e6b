#include "host/models/header/prediction/header_predictor.hpp"

#include <fmt/format.h>

#include "host/base/format_1_hashes.hpp"
#include "host/models/header/prediction/new_data.hpp"
#include "host/models/header/setup.hpp"

namespace tercet {
namespace {

LaidOutModel on_fitted_data(const RunRecord& run, std::span<const double> example,
                            const ModelRequest& request) {
  const ModelCompiler compiler(request.model, request.compile_flags);
  if (!SourceHash::agree(compiler.source_hash().text(), run.model_hash)) {
    refuse("{} has changed since the run. Give the header as it was with --model, or run again.",
           request.model);
  }
  const std::unique_ptr<ModelData> data = open_model_data(request);
  const auto model = std::make_shared<const BoundModel>(
      std::make_shared<const FittedHeader>(compiler.simulator(), run.model, run, example),
      Entries(), BoundModel::Options{data.get()});
  SequenceHash inputs;
  for (const auto& [key, entry] : model->entries) inputs.add(entry->values);
  if (!model->unfitted.empty() ||
      (!run.data.inputs_hash.empty() && inputs.text() != run.data.inputs_hash))
    refuse_other_data(request.data_file);
  return {model, lay_out_responses(*model, {})};
}

// What a reader must know in order to read the draws of one response.
void add_notes(const BoundModel& fitted, const BoundModel& model, const Response& response,
               const std::optional<EntryKey>& source, std::vector<std::string>& notes) {
  if (!source) {
    notes.push_back(fmt::format("{} is what that line observes, which is no plain column of data.",
                                response.name));
  } else if (source->second == model::DataKind::categories) {
    notes.push_back(fmt::format("The outcomes of {} count from 0, in the order {}.", response.name,
                                fmt::join(model.entries.at(*source)->labels, ", ")));
  } else if (source->second == model::DataKind::indices_from_1) {
    notes.push_back(fmt::format("The outcomes of {} count from 0 here.", response.name));
  }
  if (source && needs_entry(fitted, *source)) {
    notes.push_back(fmt::format(
        "Where the model uses {0} in a distribution, it takes the observed {0}, not the simulated.",
        response.name));
  }
}

void add_notes(const BoundModel& model, std::vector<std::string>& notes) {
  if (!model.lines_passed_over.empty()) {
    notes.push_back(
        fmt::format("Nothing is simulated for line {}, whose term is not a distribution of data.",
                    fmt::join(model.lines_passed_over, " or ")));
  }
  if (std::ranges::any_of(model.observations, [](auto& each) { return each.datum.side != 0; })) {
    notes.emplace_back(
        "The draws are true values, before any censoring by a flag. For the check, each flagged "
        "value is completed by a draw from beyond it.");
  }
  if (const std::size_t count = model.unfitted.size(); count > 0) {
    notes.push_back(fmt::format(
        "The fit lacks {}{}, so each draw takes {} from the header's prior, given the others.",
        model.unfitted[0], count > 1 ? fmt::format(" and {} more", count - 1) : "",
        count > 1 ? "them" : "it"));
  }
}

}  // namespace

Predictor header_predictor(const RunRecord& run, std::span<const double> example,
                           const ModelRequest& fitted, const ModelRequest* fresh) {
  const LaidOutModel old = on_fitted_data(run, example, fitted);
  const LaidOutModel laid = fresh != nullptr ? on_new_data(old, *open_model_data(*fresh)) : old;
  Predictor predictor = {laid.layout.responses, laid.notes, {}, {}};
  for (std::size_t r = 0; r < laid.layout.responses.size(); ++r)
    add_notes(*old.model, *laid.model, laid.layout.responses[r], laid.layout.sources[r],
              predictor.notes);
  add_notes(*laid.model, predictor.notes);
  predictor.simulate = [model = laid.model, places = laid.layout.places,
                        dim = example.size()](const DrawBlock& block) {
    for (std::size_t k = 0; k < block.randoms.size(); ++k)
      model->simulate(block.points + k * dim, block.randoms[k], places,
                      block.values + k * places.size());
  };
  predictor.prior = [model = old.model]() -> PriorSampler {
    if (!model->improper.empty()) refuse_improper(model->improper);
    return [model](Random& random, double* point) { return model->draw_prior(random, point); };
  };
  return predictor;
}

}  // namespace tercet
