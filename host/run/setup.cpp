#include "host/run/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/run/prior_text.hpp"
#include "host/table/read_columns.hpp"
#include "problems/input_error.hpp"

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
  throw InputError(fmt::format("there is no model '{}'. Choose one of {}.", name,
                               fmt::join(names_of(problems), ", ")));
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
  const auto parameter = std::ranges::find(parameters, name, &Parameter::name);
  if (parameter == parameters.end()) {
    throw InputError(fmt::format("the model has no parameter '{}'. Choose one of {}.", name,
                                 fmt::join(names_of(parameters), ", ")));
  }
  if (!seen.insert(name).second)
    throw InputError(fmt::format("{} already has one. Keep one of them.", name));
  parameter->prior = parse_prior(std::string_view(text).substr(equals + 1), parameter->domain);
  parameter->scaled_from_data = false;
}

Target free_part(const std::vector<Parameter>& parameters, const AnyModel& any_model) {
  Target target;
  std::vector<int> free_index;
  for (const Parameter& parameter : parameters) {
    free_index.push_back(parameter.prior.is_free() ? target.dim() : -1);
    if (parameter.prior.is_free()) target.parameters.push_back(parameter);
  }
  if (target.dim() == 0) {
    throw InputError(
        "--prior fixes every parameter, which leaves nothing to sample. Free at least one.");
  }
  std::visit(
      [&]<class Model>([[maybe_unused]] const Model& model) {
        if constexpr (Model::max_linear > 0) {
          for (int k = 0; k < model.linear_count(); ++k)
            target.linear.push_back(free_index[model.linear_index(k)]);
        }
      },
      any_model);
  return target;
}

}  // namespace

std::vector<Prior> Setup::priors() const {
  std::vector<Prior> all;
  all.reserve(parameters.size());
  for (const Parameter& parameter : parameters) all.push_back(parameter.prior);
  return all;
}

Setup set_up(const ModelRequest& request) {
  const Problem& problem = find_problem(request.model);
  if (!request.data_file.empty()) {
    return set_up(request, {read_columns(request.data_file, problem.roles, request.columns)});
  }
  if (!request.columns.empty())
    throw InputError("--columns needs a table. Give one with --data FILE.");
  return set_up(request,
                {parse_columns(problem.reference_csv, "reference", problem.roles, ""), true});
}

Setup set_up(const ModelRequest& request, const Data& data) {
  const Problem& problem = find_problem(request.model);
  Setup setup = {request, data.columns.begin()->second.size(), problem.parameters(data), {}, {}};
  std::set<std::string> seen;
  for (const std::string& text : request.priors) {
    try {
      apply_prior(text, setup.parameters, seen);
    } catch (const InputError& error) {
      throw InputError(fmt::format("--prior '{}': {}", text, error.what()));
    }
  }
  setup.prepared = problem.prepare(data, setup.priors());
  setup.target = free_part(setup.parameters, setup.prepared.model);
  return setup;
}

std::vector<std::string> models_or_all(const std::vector<std::string>& names) {
  for (const std::string& name : names) find_problem(name);
  return names.empty() ? names_of(built_in_problems()) : names;
}

}  // namespace tercet
