#include "problems/built_in_model.hpp"

#include <fmt/format.h>

#include "cuda/built_in_model.hpp"
#include "host/base/format_1_hashes.hpp"
#include "host/base/refuse.hpp"
#include "host/cpu/built_in.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/io/table/text_file.hpp"
#include "host/models/agreement.hpp"
#include "host/models/header/declaration.hpp"
#include "host/models/header/scalar_program.hpp"
#include "host/models/open_table.hpp"
#include "problems/fit_review.hpp"
#include "problems/fitted_curve.hpp"
#include "problems/roles.hpp"
#include "problems/supernovae/read_covariance.hpp"

namespace tercet {
namespace {

// Whatever is not given yet is 0, or empty.
class BuiltInData final : public ModelData {
 public:
  explicit BuiltInData(const ModelInputs& inputs) : inputs_(inputs) {}

  std::string source() const override { return "the data"; }
  std::vector<std::string> texts(const std::string& /*name*/) override { return {}; }

  DataArray numbers(const std::string& name, int dimensions) override {
    const auto found = inputs_.arrays.find(name);
    if (found == inputs_.arrays.end()) return {std::vector<double>(dimensions == 0 ? 1 : 0)};
    return {found->second.values, dimensions, found->second.columns};
  }

 private:
  const ModelInputs& inputs_;
};

Declaration declare(const AnyModel& kernel, const ModelInputs& inputs, const std::string& name) {
  BuiltInData data(inputs);
  return std::visit(
      [&]<class Kernel>(const Kernel& /*kernel*/) {
        return declare_model(model::scalar_program<typename Kernel::Program>(), data, name);
      },
      kernel);
}

std::pair<Data, table::Reading> read_data(const ModelRequest& request, const Problem& problem) {
  std::vector<Role> roles = problem.roles;
  const bool has_total = !request.covariance_file.empty();
  std::string columns = request.columns;
  if (Role& error = roles[2]; has_total) {
    error.required = false;
    if (!parse_assignments(columns).contains(error.name)) columns += ',' + error.name + "=none";
  }
  const table::Table rows = open_table(request, role_names(request.model));
  table::Selection selection = select_columns(rows, roles, columns, request.where);
  Data data = {std::move(selection.columns)};
  if (has_total) data.columns.erase(roles[2].name);
  data.covariance = read_covariance(request, rows.row_count(), selection.kept_rows);
  return {std::move(data), std::move(selection.reading)};
}

// For the priors in force. It also tells the target what the kernel is like.
PreparedModel prepare_for(Setup& setup, const Data& data) {
  const Problem& problem = find_problem(setup.request.model);
  ModelInputs inputs = problem.inputs(data, setup.priors());
  AnyModel kernel = problem.kernel(data);
  Declaration declared = declare(kernel, inputs, problem.name);
  std::visit([&](model::Layout& layout) { layout = declared.layout; }, kernel);
  add_structure(declared, setup.parameters, setup.target);
  setup.target.longest_vector = declared.layout.longest_vector;
  setup.target.data_size = static_cast<double>(declared.table.size());
  setup.target.operations = declared.operations;
  setup.constants = std::move(inputs.constants);
  return {kernel, std::move(declared.table), inputs.log_norm};
}

class BuiltInModel final : public Model {
 public:
  BuiltInModel(Setup& setup, std::shared_ptr<const Data> data, Review review)
      : problem_(find_problem(setup.request.model)),
        data_(std::move(data)),
        prepared_(prepare_for(setup, *data_)),
        review_(std::move(review)) {}

  std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool) const override {
    return make_cpu_backend(make_batch_function(prepared_, setup.priors(), Arithmetic::simd), pool);
  }

  std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                       std::shared_ptr<Gpu> gpu) const override {
    const auto make = [&](bool may_fuse) {
      return make_gpu_backend(gpu, prepared_, setup.priors(), setup.target.operations, may_fuse);
    };
    if (!uses_fused_kernels(*gpu)) return make(false);
    // The usual check then meets only fused kernels, though long jobs may take separate ones.
    ThreadPool alone(1);
    require_agreement(setup.target, *make(false), *cpu_backend(setup, alone));
    return make(true);
  }

  bool uses_fused_kernels(Gpu& gpu) const override {
    return has_fused_models(gpu) && !wants_separate_kernels();
  }

  void review(const Setup& setup, Result& result, bool was_cut_short) const override {
    review_({setup, *data_, prepared_, result}, was_cut_short);
  }

  std::optional<Setup> without_signal(const Setup& setup) const override {
    if (std::ranges::count(setup.target.parameters, Part::amplitude, &Parameter::part) == 0)
      return std::nullopt;
    Setup quiet = setup;
    for (Parameter& parameter : quiet.parameters) {
      if (parameter.part == Part::amplitude || parameter.scan_step > 0)
        parameter.prior = fixed_at(0);
    }
    quiet.target = free_part(quiet.parameters);
    quiet.model = std::make_shared<BuiltInModel>(quiet, data_, review_);
    return quiet;
  }

  bool has_pointwise() const override {
    return problem_.row_terms != nullptr && data_->covariance.empty();
  }
  std::string why_no_pointwise() const override {
    if (data_->covariance.empty()) return Model::why_no_pointwise();
    return "a covariance ties the observations together, so none has a likelihood of its own. "
           "Compare such fits by their Bayes factor";
  }
  Pointwise pointwise(const Setup& setup, const Draws& draws,
                      std::span<const std::size_t> /*picks*/) const override {
    return {setup.rows,
            [&setup, &draws, terms = problem_.row_terms(setup)](i64 draw, double* values) {
              std::vector<double> free_values(draws.dim());
              for (int i = 0; i < draws.dim(); ++i) free_values[i] = draws.parameter(i)[draw];
              terms(point_at(setup, free_values), values);
            }};
  }

  const Data* fitted_data() const override { return data_.get(); }

  std::optional<Setup> former_setup(const Setup& setup) const override {
    return problem_.former_setup(setup, *data_);
  }

 private:
  const Problem& problem_;
  std::shared_ptr<const Data> data_;
  PreparedModel prepared_;
  Review review_;
};

}  // namespace

std::vector<double> read_covariance(const ModelRequest& request, std::size_t total_rows,
                                    std::span<const std::size_t> kept_rows) {
  const std::string& matrix =
      request.covariance_file.empty() ? request.systematics_file : request.covariance_file;
  if (matrix.empty()) return {};
  return parse_covariance(table::read_text_file(matrix, request.reading.encoding), matrix,
                          total_rows, kept_rows, request.reading.decimal);
}

const Problem& find_problem(const std::string& name) {
  const auto found = std::ranges::find(built_in_problems(), name, &Problem::name);
  if (found != built_in_problems().end()) return *found;
  refuse(
      "there is no model '{}'. Choose one of {}, linear, or give run the path of a model's header.",
      name, fmt::join(models_or_all({}), ", "));
}

std::vector<std::string> models_or_all(const std::vector<std::string>& names) {
  std::vector<std::string> all;
  for (const Problem& problem : built_in_problems()) all.push_back(problem.name);
  for (const std::string& name : names) find_problem(name);
  return names.empty() ? all : names;
}

table::Wanted role_names(const std::string& model) {
  table::Wanted wanted;
  for (const Problem& problem : built_in_problems()) {
    if (problem.name != model) continue;
    for (const Role& role : problem.roles) {
      wanted.add(role.name);
      for (const std::string& alias : role.aliases) wanted.add(alias);
    }
  }
  return wanted;
}

Setup set_up_built_in(const ModelRequest& request) {
  const Problem& problem = find_problem(request.model);
  if (request.data_file.empty()) {
    const table::Table reference(std::string(problem.reference_csv), "reference", {});
    return set_up(request, {select_columns(reference, problem.roles, "", {}).columns, true});
  }
  auto [data, reading] = read_data(request, problem);
  Setup setup = set_up(request, std::move(data));
  setup.reading = std::move(reading);
  return setup;
}

Setup set_up(const ModelRequest& request, Data data) {
  const Problem& problem = find_problem(request.model);
  data.harmonics = request.harmonics;
  const std::vector<double>& observed = data.columns.at(problem.roles[1].name);
  Setup setup;
  setup.request = request;
  setup.rows = observed.size();
  setup.data_hash = hash_values(observed);
  SequenceHash inputs;
  for (const auto& [role, values] : data.columns) inputs.add(values);
  inputs.add(data.covariance);
  setup.inputs_hash = inputs.text();
  setup.parameters = declare(problem.kernel(data), problem.inputs(data, {}), problem.name).latents;
  problem.refine(data, setup.parameters);
  apply_priors(setup);
  Review review = problem.finish(setup, data);
  setup.model = std::make_shared<BuiltInModel>(setup, std::make_shared<const Data>(std::move(data)),
                                               std::move(review));
  return setup;
}

PreparedModel prepare(const Setup& setup) {
  Setup copy = setup;
  return prepare_for(copy, *setup.model->fitted_data());
}

}  // namespace tercet
