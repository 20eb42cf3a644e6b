#include "host/models/header/setup.hpp"

#include <fmt/format.h>

#include "host/base/input_error.hpp"
#include "host/base/refuse.hpp"
#include "host/base/watch.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/models/gradient_check.hpp"
#include "host/models/header/json_data.hpp"
#include "host/models/header/pointwise.hpp"
#include "host/models/model.hpp"
#include "host/models/open_table.hpp"

namespace tercet {
namespace {

class HeaderModel final : public Model {
 public:
  explicit HeaderModel(std::shared_ptr<const UserModel> model) : model_(std::move(model)) {}

  std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool) const override {
    auto backend = make_cpu_backend(model_->batch_function(setup.priors(), pool), pool);
    if (model_->fitness() != Fitness::no_derivatives) require_true_gradient(setup.target, *backend);
    return backend;
  }

  std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                       std::shared_ptr<Gpu> gpu) const override {
    return model_->gpu_backend(std::move(gpu), setup.priors());
  }

  void review(const Setup& /*setup*/, Result& result, bool /*was_cut_short*/) const override {
    if (const std::string note = model_->note(); !note.empty()) result.notes.push_back(note);
  }

  std::optional<Setup> centered(const Setup& setup, const std::vector<bool>& which) const override {
    Setup other = set_up(setup.request, std::make_shared<UserModel>(*model_, which));
    other.reading = setup.reading;
    return other;
  }

  bool has_pointwise() const override { return model_->declaration().layout.observations > 0; }

  Pointwise pointwise(const Setup& setup, const Draws& draws,
                      std::span<const std::size_t> picks) const override {
    const auto latents_of = [&draws, priors = setup.priors()](i64 draw) {
      std::vector<double> latents;
      latents.reserve(priors.size());
      int next = 0;
      for (const Prior& prior : priors)
        latents.push_back(prior.is_free() ? draws.parameter(next++)[draw] : prior.center);
      return latents;
    };
    const PointwiseLikelihood pointwise(*model_, picks.size(), [&](std::size_t k) {
      return latents_of(static_cast<i64>(picks[k]));
    });
    return {pointwise.size(),
            [=](i64 draw, double* values) { pointwise.fill(latents_of(draw), values); }};
  }

  std::string_view engine() const override { return "header"; }
  bool is_compiled() const override { return true; }
  SourceHash source_hash() const override { return model_->source_hashes(); }
  double compile_seconds() const override { return model_->compile_seconds(); }

 private:
  std::shared_ptr<const UserModel> model_;
};

// The shown columns, less the latents that are fixed.
void add_outputs(Setup& setup, const std::shared_ptr<UserModel>& model) {
  const Declaration& declared = model->declaration();
  Target& target = setup.target;
  target.improper = declared.improper;
  target.is_normalized = declared.unnormalized.empty();
  target.outputs = declared.outputs;
  target.longest_vector = declared.layout.longest_vector;
  target.data_size = static_cast<double>(declared.table.size());
  target.operations = declared.operations;
  // No slope shows the steps between whole numbers.
  target.has_gradient = !declared.has_whole_parameters;
  const std::vector<int> free_index = free_indices(setup.parameters);
  for (const Shown& shown : declared.order) {
    const int index = shown.is_output ? shown.index : free_index[shown.index];
    if (index >= 0) target.shown.push_back({shown.is_output, index});
  }
  target.record = [model, priors = setup.priors()](std::span<const double> values,
                                                   double* outputs) {
    thread_local std::vector<double> latents;
    latents.clear();
    auto next = values.begin();
    for (const Prior& prior : priors) latents.push_back(prior.is_free() ? *next++ : prior.center);
    const WatchedCall call;
    model->record(latents.data(), outputs);
  };
}

}  // namespace

std::unique_ptr<ModelData> open_model_data(const ModelRequest& request) {
  const std::map<std::string, std::string> renames = parse_assignments(request.columns);
  const std::string& file = request.data_file;
  if (request.arrays) return data_in_memory(*request.arrays, request.reading);
  if (file.empty()) return data_in_memory({}, {}, "Give them with --data FILE.");
  std::optional<std::string> text;
  if (!request.rows && !request.table) {
    text = read_data_file(request);
    const std::size_t first = text->find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (file.ends_with(".json") || (first != text->npos && (*text)[first] == '{')) {
      if (!request.where.empty())
        refuse("--where chooses the rows of a table, and {} is JSON. Leave it out.", file);
      return json_data(*text, file, renames, request.reading);
    }
  }
  auto open = [&request, text = std::move(text)](const table::Wanted& wanted) mutable {
    return open_table(request, wanted, std::move(text));
  };
  return table_data(std::move(open), file, renames, request.where);
}

std::shared_ptr<UserModel> load_header(const ModelRequest& request, table::Reading& reading) {
  if (request.reading.drop_missing)
    throw InputError(
        "--drop-missing does not apply to a model's header. Choose rows with --where, or infer "
        "the missing values with m.impute().");
  const std::map<std::string, std::string> renames = parse_assignments(request.columns);
  const std::unique_ptr<ModelData> data = open_model_data(request);
  auto model = std::make_shared<UserModel>(request.model, request.compile_flags, *data);
  const std::set<std::string>& names = model->declaration().data_names;
  for (const auto& [name, column] : renames) {
    if (names.contains(name)) continue;
    throw InputError(fmt::format("--columns {}={}: the model reads no '{}'. It reads {}.", name,
                                 column, name, fmt::join(names, ", ")));
  }
  if (names.empty() && !request.data_file.empty())
    throw InputError("the model reads no data. Leave out --data.");
  reading = data->reading();
  return model;
}

Setup set_up_header(const ModelRequest& request) {
  table::Reading reading;
  Setup setup = set_up(request, load_header(request, reading));
  setup.reading = std::move(reading);
  return setup;
}

Setup set_up(const ModelRequest& request, const std::shared_ptr<UserModel>& model) {
  const Declaration& declared = model->declaration();
  Setup setup;
  setup.request = request;
  setup.rows = declared.layout.observations;
  setup.data_hash = declared.data_hash;
  setup.parameters = declared.latents;
  setup.inputs_hash = declared.inputs_hash;
  setup.model = std::make_shared<HeaderModel>(model);
  apply_priors(setup);
  add_structure(declared, setup.parameters, setup.target);
  add_outputs(setup, model);
  return setup;
}

}  // namespace tercet
