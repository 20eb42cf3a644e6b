#include "host/models/setup.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "host/base/input_error.hpp"
#include "host/base/prior_text.hpp"

namespace tercet {
namespace {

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
    std::vector<std::string> names = Target{parameters}.names();
    names.resize(std::min<std::size_t>(names.size(), 30));
    throw InputError(fmt::format("the model has no parameter '{}'. Choose one of {}.", name,
                                 fmt::join(names, ", ")));
  }
  if (!seen.insert(name).second)
    throw InputError(fmt::format("{} already has one. Keep one of them.", name));
  for (Parameter& parameter : parameters) {
    if (!is_meant(parameter)) continue;
    if (parameter.hidden)
      throw InputError(
          fmt::format("the prior of {} depends on other parameters, or is discrete or constrained. "
                      "Change it in "
                      "the model's header.",
                      name));
    parameter.prior = parse_prior(std::string_view(text).substr(equals + 1), parameter);
    parameter.scaled_from_data = false;
  }
}

}  // namespace

Target free_part(const std::vector<Parameter>& parameters) {
  Target target;
  std::ranges::copy_if(parameters, std::back_inserter(target.parameters),
                       [](const Parameter& each) { return each.prior.is_free(); });
  return target;
}

std::vector<Prior> Setup::priors() const {
  std::vector<Prior> all;
  all.reserve(parameters.size());
  for (const Parameter& parameter : parameters) all.push_back(parameter.prior);
  return all;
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

std::optional<Setup> Model::without_signal(const Setup& /*setup*/) const { return std::nullopt; }

std::optional<Setup> Model::centered(const Setup& /*setup*/,
                                     const std::vector<bool>& /*which*/) const {
  return std::nullopt;
}

std::optional<Setup> Model::former_setup(const Setup& /*setup*/) const { return std::nullopt; }

}  // namespace tercet
