#include "host/app/figures/shown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/base/refuse.hpp"

namespace tercet {
namespace {

constexpr std::size_t most_by_default = 10;
constexpr std::size_t chosen_of_many = 6;
constexpr std::size_t most_wanted = 16;

std::vector<std::string> wanted_names(const std::vector<std::string>& names,
                                      const std::vector<std::string>& wanted) {
  std::vector<std::string> shown;
  for (const std::string& each : wanted) {
    const auto is_meant = [&](const std::string& name) {
      return name == each || name.starts_with(each + '[');
    };
    if (std::ranges::none_of(names, is_meant)) {
      refuse("the run has no parameter '{}'. Choose from {}{}.", each,
             fmt::join(std::span(names).first(std::min<std::size_t>(names.size(), 30)), ", "),
             names.size() > 30 ? " and the others in summary.json" : "");
    }
    for (const std::string& name : names) {
      if (is_meant(name) && std::ranges::count(shown, name) == 0) shown.push_back(name);
      if (shown.size() <= most_wanted) continue;
      refuse(
          "a corner plot holds at most {} parameters. Name fewer, or single elements such as '{}'.",
          most_wanted, name);
    }
  }
  return shown;
}

// Scalars first. A regression's coefficients follow by their distance from zero.
std::vector<std::string> default_names(const RunRecord& run) {
  const std::vector<std::string>& names = run.names;
  if (names.size() <= most_by_default) return names;
  std::vector<std::pair<double, std::size_t>> ranked;
  for (std::size_t i = 0; i < names.size(); ++i) {
    double interest = names[i].ends_with(']') ? 0 : infinity();
    if (run.model == "linear" && interest == 0 && names[i] != "beta[intercept]")
      interest = std::fmax(0, std::abs(run.marginals[i].mean / run.marginals[i].sd));
    ranked.emplace_back(-interest, i);
  }
  std::ranges::partial_sort(ranked, ranked.begin() + chosen_of_many);
  std::vector<std::string> shown(chosen_of_many);
  for (std::size_t k = 0; k < shown.size(); ++k) shown[k] = names[ranked[k].second];
  return shown;
}

}  // namespace

ShownNames choose_shown(const RunRecord& run, const std::vector<std::string>& wanted) {
  const std::vector<std::string>& names = run.names;
  ShownNames shown = {wanted.empty() ? default_names(run) : wanted_names(names, wanted), {}};
  if (run.chains_per_group == 0 || run.sampler == "mixed") return shown;
  shown.traces = shown.corner;
  const auto rhat = [](const Marginal& each) { return std::fmax(0, each.rhat); };
  const std::string& worst =
      names[std::ranges::max_element(run.marginals, {}, rhat) - run.marginals.begin()];
  if (wanted.empty() && std::ranges::count(shown.traces, worst) == 0) shown.traces.push_back(worst);
  return shown;
}

}  // namespace tercet
