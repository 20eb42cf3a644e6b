// The set-up of a model from a header.
#include <fmt/format.h>

#include "host/cpu/cpu_backend.hpp"
#include "host/models/header/json_data.hpp"
#include "host/models/model.hpp"
#include "host/models/open_table.hpp"
#include "host/inference/run.hpp"
#include "host/models/gradient_check.hpp"
#include "host/base/refuse.hpp"
#include "problems/roles.hpp"
#include "host/base/input_error.hpp"

namespace tercet {
namespace {

class HeaderLikelihood final : public Likelihood {
 public:
  explicit HeaderLikelihood(std::shared_ptr<const UserModel> model) : model_(std::move(model)) {}

  std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool) const override {
    auto backend = make_cpu_backend(model_->batch_function(setup.priors(), pool), pool);
    if (model_->fitness() != Fitness::no_derivatives) require_true_gradient(setup.target, *backend);
    return backend;
  }

  std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                       std::shared_ptr<Gpu> gpu) const override {
    return model_->gpu_backend(std::move(gpu), setup.priors());
  }

  void describe(const Setup& /*setup*/, ThreadPool& /*pool*/, Run& run) const override {
    if (const std::string note = model_->note(); !note.empty()) run.result.notes.push_back(note);
  }

  double compile_seconds() const override { return model_->compile_seconds(); }

 private:
  std::shared_ptr<const UserModel> model_;
};

// JSON if its name or first character says so, and otherwise a table.
std::unique_ptr<ModelData> open_model_data(const ModelRequest& request,
                                           const std::map<std::string, std::string>& renames) {
  const std::string& file = request.data_file;
  if (request.arrays) return data_in_memory(*request.arrays, request.reading);
  if (file.empty()) return data_in_memory({}, {}, "Give them with --data FILE.");
  std::optional<std::string> text;
  if (!request.rows && !request.table) {
    text = read_data_file(request);
    const std::size_t first = text->find_first_not_of(" \t\r\n\xEF\xBB\xBF");
    if (file.ends_with(".json") || (first != text->npos && (*text)[first] == '{')) {
      if (!request.where.empty())
        table::refuse("--where chooses the rows of a table, and {} is JSON. Leave it out.", file);
      return json_data(*text, file, renames, request.reading);
    }
  }
  auto open = [&request, text = std::move(text)](const table::Wanted& wanted) mutable {
    return open_table(request, wanted, std::move(text));
  };
  return table_data(std::move(open), file, renames, request.where);
}

// The shown columns, less the latents that are fixed.
void add_outputs(Setup& setup) {
  const Declaration& declared = setup.user_model->declaration();
  Target& target = setup.target;
  target.improper = declared.improper;
  target.outputs = declared.outputs;
  target.longest_vector = declared.layout.longest_vector;
  target.data_size = static_cast<double>(declared.table.size());
  target.operations = declared.operations;
  const std::vector<int> free_index = free_indices(setup.parameters);
  for (const Shown& shown : declared.order) {
    const int index = shown.is_output ? shown.index : free_index[shown.index];
    if (index >= 0) target.shown.push_back({shown.is_output, index});
  }
  target.record = [model = setup.user_model, priors = setup.priors()](
                      std::span<const double> values, double* outputs) {
    thread_local std::vector<double> latents;
    latents.clear();
    auto next = values.begin();
    for (const Prior& prior : priors) latents.push_back(prior.is_free() ? *next++ : prior.center);
    model->record(latents.data(), outputs);
  };
}

}  // namespace

Setup set_up_header(const ModelRequest& request) {
  if (request.reading.drop_missing)
    throw InputError(
        "--drop-missing does not apply to a model's header. Choose rows with --where.");
  const std::map<std::string, std::string> renames = table::parse_assignments(request.columns);
  const std::unique_ptr<ModelData> data = open_model_data(request, renames);
  auto model = std::make_shared<UserModel>(request.model, request.compile_flags, *data);
  const std::set<std::string>& names = model->declaration().data_names;
  for (const auto& [name, column] : renames) {
    if (names.contains(name)) continue;
    throw InputError(fmt::format("--columns {}={}: the model reads no '{}'. It reads {}.", name,
                                 column, name, fmt::join(names, ", ")));
  }
  if (names.empty() && !request.data_file.empty())
    throw InputError("the model reads no data. Leave out --data.");
  Setup setup = set_up(request, std::move(model));
  setup.reading = data->reading();
  return setup;
}

Setup set_up(const ModelRequest& request, std::shared_ptr<UserModel> model) {
  const Declaration& declared = model->declaration();
  Setup setup;
  setup.request = request;
  setup.rows = declared.layout.observations;
  setup.data_hash = declared.data_hash;
  setup.parameters = declared.latents;
  setup.model_hash = model->source_hash();
  setup.inputs_hash = declared.inputs_hash;
  setup.likelihood = std::make_shared<HeaderLikelihood>(model);
  setup.user_model = std::move(model);
  apply_priors(setup);
  add_structure(declared, setup.parameters, setup.target);
  add_outputs(setup);
  return setup;
}

}  // namespace tercet
