// The set-up of a model from a header.
#include <fmt/format.h>

#include "host/cpu/cpu_backend.hpp"
#include "host/run/likelihood.hpp"
#include "host/run/run.hpp"
#include "host/samplers/gradient_check.hpp"
#include "host/table/cell_text.hpp"
#include "problems/input_error.hpp"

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

std::map<std::string, std::string> parse_renames(std::string_view text) {
  std::map<std::string, std::string> renames;
  for (const std::string_view item : table::split_list(text, ",")) {
    if (item.empty()) continue;
    const std::vector<std::string_view> sides = table::split_list(item, "=");
    if (sides.size() != 2 || sides[1].empty() || !renames.emplace(sides[0], sides[1]).second) {
      throw InputError(fmt::format(
          "--columns {}: give each of the model's names once, as in x=2,y=flux.", text));
    }
  }
  return renames;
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
                      std::span<const double> values, double* outputs, double* pointwise) {
    thread_local std::vector<double> latents;
    latents.clear();
    auto next = values.begin();
    for (const Prior& prior : priors) latents.push_back(prior.is_free() ? *next++ : prior.center);
    model->record(latents.data(), outputs, pointwise);
  };
}

}  // namespace

std::shared_ptr<UserModel> load_user_model(const ModelRequest& request) {
  const std::map<std::string, std::string> renames = parse_renames(request.columns);
  const std::unique_ptr<ModelData> data =
      request.arrays  ? data_in_memory(*request.arrays)
      : request.rows  ? table_data(request.rows, renames, request.where)
      : request.table ? table_data(*request.table, request.data_file, renames, request.where)
                      : open_model_data(request.data_file, renames, request.where);
  auto model = std::make_shared<UserModel>(request.model, request.compile_flags, *data);
  const std::set<std::string>& names = model->declaration().data_names;
  for (const auto& [name, column] : renames) {
    if (names.contains(name)) continue;
    throw InputError(fmt::format("--columns {}={}: the model reads no '{}'. It reads {}.", name,
                                 column, name, fmt::join(names, ", ")));
  }
  if (names.empty() && !request.data_file.empty())
    throw InputError("the model reads no data. Leave out --data.");
  return model;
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
