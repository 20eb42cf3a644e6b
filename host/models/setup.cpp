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
  // The latents of a simplex or a correlation matrix are not named as its elements are.
  const auto is_latent_of_it = [&](const Parameter& each) {
    return each.hidden &&
           (is_meant(each) || (each.name.starts_with(name.substr(0, name.find('[')) + '[') &&
                               std::ranges::none_of(parameters, is_meant)));
  };
  if (std::ranges::any_of(parameters, is_latent_of_it)) {
    throw InputError(
        fmt::format("the prior of {} cannot be replaced, since it is of whole numbers, is "
                    "constrained, or depends on other parameters. Change it in the model's header.",
                    name));
  }
  if (std::ranges::none_of(parameters, is_meant)) {
    std::vector<std::string> names;
    for (const Parameter& each : parameters) {
      if (!each.hidden && names.size() < 30) names.push_back(each.name);
    }
    throw InputError(fmt::format("the model has no parameter '{}'. {}", name,
                                 names.empty()
                                     ? "Its priors can be changed only in its header."
                                     : fmt::format("Choose one of {}.", fmt::join(names, ", "))));
  }
  if (!seen.insert(name).second)
    throw InputError(fmt::format("{} already has one. Keep one of them.", name));
  for (Parameter& parameter : parameters) {
    if (!is_meant(parameter)) continue;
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
