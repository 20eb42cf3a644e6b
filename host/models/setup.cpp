#include "host/models/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/base/format_1_hashes.hpp"
#include "host/models/header/scalar_program.hpp"
#include "problems/built_in_model.hpp"
#include "host/models/open_table.hpp"
#include "problems/sinusoid/review.hpp"
#include "host/base/prior_text.hpp"
#include "problems/supernovae/read_covariance.hpp"
#include "problems/roles.hpp"
#include "host/io/table/text_file.hpp"
#include "host/base/input_error.hpp"

namespace tercet {
namespace {

template <class Range>
std::vector<std::string> names_of(const Range& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) names.push_back(item.name);
  return names;
}

const Problem& find_problem(const std::string& name) {
  const std::span<const Problem> problems = built_in_problems();
  const auto found = std::ranges::find(problems, name, &Problem::name);
  if (found != problems.end()) return *found;
  throw InputError(fmt::format(
      "there is no model '{}'. Choose one of {}, linear, or give run the path of a model's header.",
      name, fmt::join(names_of(problems), ", ")));
}

void apply_prior(const std::string& text, std::vector<Parameter>& parameters,
                 std::set<std::string>& seen) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) {
    throw InputError(fmt::format("write NAME=PRIOR, such as '{}={}'.", parameters[0].name,
                                 format_prior(parameters[0].prior)));
  }
  std::string name = text.substr(0, equals);
  std::erase(name, ' ');
  // A vector's name stands for all its elements.
  const auto is_meant = [&](const Parameter& each) {
    return each.name == name || each.name.starts_with(name + '[') ||
           each.name.starts_with(name + " (");
  };
  if (std::ranges::none_of(parameters, is_meant)) {
    const std::vector<std::string> names =
        names_of(std::span(parameters).first(std::min<std::size_t>(parameters.size(), 30)));
    throw InputError(fmt::format("the model has no parameter '{}'. Choose one of {}.", name,
                                 fmt::join(names, ", ")));
  }
  if (!seen.insert(name).second)
    throw InputError(fmt::format("{} already has one. Keep one of them.", name));
  for (Parameter& parameter : parameters) {
    if (!is_meant(parameter)) continue;
    if (parameter.hidden)
      throw InputError(fmt::format(
          "the prior of {} depends on other parameters. Change it in the model's header.", name));
    parameter.prior = parse_prior(std::string_view(text).substr(equals + 1), parameter);
    parameter.scaled_from_data = false;
  }
}

Target free_part(const std::vector<Parameter>& parameters) {
  Target target;
  std::ranges::copy_if(parameters, std::back_inserter(target.parameters),
                       [](const Parameter& each) { return each.prior.is_free(); });
  return target;
}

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

bool is_header(const std::string& model) { return model.find_first_of("./") != model.npos; }

void require_applicable(const ModelRequest& request, const Problem& problem) {
  const bool has_matrix = !request.covariance_file.empty() || !request.systematics_file.empty();
  if (has_matrix && !problem.takes_covariance) {
    throw InputError(fmt::format(
        "--covariance and --systematics do not apply to {}. Leave them out.", problem.name));
  }
  if (!request.covariance_file.empty() && !request.systematics_file.empty()) {
    throw InputError(
        "--covariance is the whole covariance, so --systematics cannot add to it. Give one of "
        "them.");
  }
  if (request.harmonics > 1 && !problem.takes_harmonics) {
    throw InputError(fmt::format("--harmonics does not apply to {}. Leave it out.", problem.name));
  }
  if (request.data_file.empty() &&
      (has_matrix || !request.columns.empty() || !request.where.empty())) {
    throw InputError(fmt::format("{} needs a table. Give one with --data FILE.",
                                 has_matrix              ? "A covariance"
                                 : request.where.empty() ? "--columns"
                                                         : "--where"));
  }
}

std::pair<Data, table::Reading> read_data(const ModelRequest& request, const Problem& problem) {
  std::vector<Role> roles = problem.roles;
  const bool has_total = !request.covariance_file.empty();
  std::string columns = request.columns;
  if (Role& error = roles[2]; has_total) {
    error.required = false;
    if (!table::parse_assignments(columns).contains(error.name))
      columns += ',' + error.name + "=none";
  }
  const table::Table rows = open_table(request);
  table::Selection selection = select_columns(rows, roles, columns, request.where);
  Data data = {std::move(selection.columns)};
  if (has_total) data.columns.erase(roles[2].name);
  const std::string& matrix = has_total ? request.covariance_file : request.systematics_file;
  if (!matrix.empty()) {
    data.covariance =
        parse_covariance(table::read_text_file(matrix, request.reading.encoding), matrix,
                         rows.row_count(), selection.kept_rows, request.reading.decimal);
  }
  return {std::move(data), std::move(selection.reading)};
}

void prepare(Setup& setup) {
  const Problem& problem = find_problem(setup.request.model);
  ModelInputs inputs = problem.inputs(setup.data, setup.priors());
  AnyModel kernel = problem.kernel(setup.data);
  Declaration declared = declare(kernel, inputs, problem.name);
  std::visit([&](model::Layout& layout) { layout = declared.layout; }, kernel);
  add_structure(declared, setup.parameters, setup.target);
  setup.target.longest_vector = declared.layout.longest_vector;
  setup.target.data_size = static_cast<double>(declared.table.size());
  setup.target.operations = declared.operations;
  setup.prepared = {kernel, std::move(declared.table), inputs.log_norm,
                    std::move(inputs.constants)};
}

}  // namespace

std::vector<Prior> Setup::priors() const {
  std::vector<Prior> all;
  all.reserve(parameters.size());
  for (const Parameter& parameter : parameters) all.push_back(parameter.prior);
  return all;
}

Setup set_up(const ModelRequest& request) {
  if (request.model != "linear" && request.linear != linear::Options())
    throw InputError(
        "--response, --family and their like apply only to the model linear. Leave them out.");
  if (is_header(request.model)) {
    require_applicable(request, {"a model's header", {}, {}, nullptr, nullptr, nullptr});
    return set_up_header(request);
  }
  if (!request.compile_flags.empty())
    throw InputError("--compile-flags applies only to a model's header. Leave it out.");
  if (request.model == "linear") {
    require_applicable(request, {"linear", {}, {}, nullptr, nullptr, nullptr});
    return set_up_linear(request);
  }
  const Problem& problem = find_problem(request.model);
  require_applicable(request, problem);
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
  setup.likelihood = built_in_likelihood();
  setup.parameters = declare(problem.kernel(data), problem.inputs(data, {}), problem.name).latents;
  problem.refine(data, setup.parameters);
  setup.data = std::move(data);
  apply_priors(setup);
  widen_period_search(setup);
  prepare(setup);
  return setup;
}

void apply_priors(Setup& setup) {
  std::set<std::string> seen;
  for (const std::string& text : setup.request.priors) {
    try {
      apply_prior(text, setup.parameters, seen);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--prior '{}': {}", text, error.what()));
    }
  }
  setup.target = free_part(setup.parameters);
  if (setup.target.dim() == 0) {
    throw InputError(
        "--prior fixes every parameter, which leaves nothing to sample. Free at least one.");
  }
}

std::optional<Setup> without_signal(const Setup& setup) {
  if (std::ranges::count(setup.target.parameters, Part::amplitude, &Parameter::part) == 0)
    return std::nullopt;
  Setup quiet = setup;
  for (Parameter& parameter : quiet.parameters) {
    if (parameter.part == Part::amplitude || parameter.scan_step > 0) parameter.prior = fixed_at(0);
  }
  quiet.target = free_part(quiet.parameters);
  prepare(quiet);
  return quiet;
}

std::vector<std::string> models_or_all(const std::vector<std::string>& names) {
  for (const std::string& name : names) find_problem(name);
  return names.empty() ? names_of(built_in_problems()) : names;
}

}  // namespace tercet
