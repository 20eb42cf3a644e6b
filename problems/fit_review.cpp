#include "problems/fit_review.hpp"

#include <fmt/core.h>

#include <cmath>

#include "host/stats/prior_review.hpp"

namespace tercet {

std::vector<double> Fitted::all_values(std::span<const double> free_values) const {
  std::vector<double> values;
  auto next = free_values.begin();
  for (const Parameter& parameter : setup.parameters) {
    values.push_back(parameter.prior.is_free() ? *next++ : parameter.prior.center);
    if (parameter.prior.is_free() && parameter.part == Part::scatter) values.back() = 0;
  }
  return values;
}

double Fitted::chi_squared(std::span<const double> all_values) const {
  const auto log_like = [&](auto model) {
    model.table = prepared.table.data();
    return model.log_like(all_values.data());
  };
  return -2 * (std::visit(log_like, prepared.model) - prepared.log_norm);
}

bool Fitted::is_given(const std::string& name) const {
  return std::ranges::any_of(setup.request.priors, [&](std::string text) {
    std::erase(text, ' ');
    return text.starts_with(name + '=');
  });
}

double chi_squared_sds(double chi_squared, double dof) {
  return (std::cbrt(chi_squared / dof) - 1 + 2 / (9 * dof)) / std::sqrt(2 / (9 * dof));
}

bool review_chi_squared(const Fitted& fitted) {
  const std::vector<Parameter>& free = fitted.setup.target.parameters;
  const auto scatters = std::ranges::count(free, Part::scatter, &Parameter::part);
  Result& result = fitted.result;
  result.chi_squared = std::max(0.0, fitted.chi_squared(fitted.all_values(result.best_fit)));
  result.degrees_of_freedom = static_cast<int>(fitted.setup.rows - free.size() + scatters);
  const double dof = result.degrees_of_freedom;
  if (dof < 1 || !result.findings.empty()) return false;
  const double z = chi_squared_sds(result.chi_squared, dof);
  if (z > 4) {
    result.notes.push_back(fmt::format(
        "The model fits poorly: the data scatter {:.3g} times more than their errors allow{}.",
        std::sqrt(result.chi_squared / dof), scatters > 0 ? ", which the jitter takes up" : ""));
  } else if (z < -4) {
    result.notes.emplace_back(
        "The data scatter less than their errors say, so the errors may be too large.");
  }
  return z > 4;
}

void review_default_priors(const Fitted& fitted) {
  const Target& target = fitted.setup.target;
  for (int i = 0; i < target.dim() && !fitted.data.is_reference; ++i) {
    const Parameter& parameter = target.parameters[i];
    if (parameter.scaled_from_data || fitted.is_given(parameter.name)) continue;
    if (const auto finding = judge_crushing(parameter, fitted.result.marginals[i]))
      fitted.result.findings.push_back(*finding);
  }
}

}  // namespace tercet
