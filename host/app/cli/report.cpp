#include "host/app/cli/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/app/cli/text.hpp"
#include "host/app/run/wording.hpp"
#include "host/base/prior_text.hpp"
#include "host/cpu/built_in.hpp"

namespace tercet {
namespace {

constexpr std::size_t last_parameters_shown = 5;
constexpr std::size_t most_parameters_shown = 100;
constexpr std::size_t most_modes_shown = 10;
constexpr std::size_t most_mode_columns = 6;

void add_priors(std::string& text, const Setup& setup) {
  std::vector<std::string> priors;
  // A vector whose elements all have one prior is shown once.
  const auto stem = [](const Parameter& each) { return each.name.substr(0, each.name.find('[')); };
  const std::vector<Parameter>& all = setup.parameters;
  for (auto first = all.begin(), last = first; first != all.end(); first = last) {
    last = std::find_if(first, all.end(),
                        [&](const Parameter& each) { return stem(each) != stem(*first); });
    const std::string prior = format_prior(first->prior);
    const bool alike = std::all_of(
        first, last, [&](const Parameter& each) { return format_prior(each.prior) == prior; });
    for (auto each = first; each != (alike ? first + 1 : last) && !each->hidden; ++each) {
      priors.push_back(fmt::format("{} {} {}", alike ? stem(*each) : each->name,
                                   each->prior.is_free() ? '~' : '=', format_prior(each->prior)));
    }
  }
  for (const auto& [name, prior] : setup.stated_priors)
    priors.push_back(fmt::format("{} {} {}", name, std::isalpha(prior[0]) != 0 ? '~' : '=', prior));
  if (std::ranges::any_of(all, &Parameter::hidden)) priors.emplace_back("the rest as in the model");
  for (const auto& [name, value] : setup.constants)
    priors.push_back(fmt::format("{} = {}", name, value));
  text += fmt::format("Priors: {}\n", printable(fmt::format("{}", fmt::join(priors, ", "))));
}

void add_roles(std::string& text, const table::Reading& reading) {
  std::vector<std::string> roles;
  roles.reserve(reading.roles.size());
  for (const auto& [role, column] : reading.roles) roles.push_back(role + " = " + column);
  if (!roles.empty())
    text += fmt::format("Columns: {}\n", printable(fmt::to_string(fmt::join(roles, ", "))));
}

void add_modes(std::string& text, std::span<const std::string> names,
               const std::vector<Mode>& modes) {
  names = names.first(std::min(names.size(), most_mode_columns));
  std::vector<std::vector<std::string>> rows = {{"mode", "weight"}};
  rows[0].insert(rows[0].end(), names.begin(), names.end());
  for (const Mode& mode : std::span(modes).first(std::min(modes.size(), most_modes_shown))) {
    auto& row = rows.emplace_back();
    row = {std::to_string(rows.size() - 1),
           decimals(mode.weight, 4) + " ± " + decimals(mode.weight_err, 4)};
    for (std::size_t i = 0; i < names.size(); ++i) {
      row.push_back(to_scale(mode.center[i], mode.sd[i], 2) + " ± " +
                    to_scale(mode.sd[i], mode.sd[i], 2));
    }
  }
  text += fmt::format("\nThe means above mix {} mode{}", modes.size(), modes.size() > 1 ? "s" : "");
  if (weight_between(modes) > 5e-4)
    text += fmt::format(" with a floor of weight {:.3f}", weight_between(modes));
  text += ". Read each on its own:\n";
  text += format_table(rows);
}

void add_fit(std::string& text, const Run& run) {
  const Result& result = run.result;
  if (run.result.period) {
    text += fmt::format("Period = {} ± {}, with probability {:.3f}\n",
                        to_scale(run.result.period->value, run.result.period->error, 2),
                        to_scale(run.result.period->error, run.result.period->error, 2),
                        result.modes[0].weight);
  }
  if (!std::isnan(result.log_z))
    text += fmt::format("ln Z = {}\n", log_with_error(result.log_z, result.log_z_err));
  if (const auto& signal = run.result.log_odds_of_signal) {
    text += fmt::format("Odds of a signal against none: {} (ln B = {})\n", odds(signal->value),
                        log_with_error(signal->value, signal->error));
  }
  if (run.result.degrees_of_freedom > 0) {
    text += fmt::format("Best fit: chi-squared / dof = {:.1f} / {} = {:.3f}\n",
                        run.result.chi_squared, run.result.degrees_of_freedom,
                        run.result.chi_squared / run.result.degrees_of_freedom);
  }
}

void add_marginals(std::string& text, std::span<const std::string> names,
                   std::span<const Marginal> marginals, const PointCloud& draws) {
  std::vector<std::vector<std::string>> rows = {
      {"", "mean", "sd", "mcse", "5%", "50%", "95%", "ESS", "tail ESS", "R-hat", ""}};
  for (std::size_t i = 0; i < names.size(); ++i) {
    // Scales and other parameters of the whole model tend to come last.
    if (i + last_parameters_shown >= most_parameters_shown &&
        i + last_parameters_shown < names.size())
      continue;
    const Marginal& m = marginals[i];
    const double scale = m.q95 > m.q05 ? std::min(m.sd, m.q95 - m.q05) : m.sd;
    rows.push_back({names[i], to_scale(m.mean, scale), to_scale(m.sd, m.sd),
                    to_scale(m.mcse, m.mcse, 2), to_scale(m.q05, scale), to_scale(m.q50, scale),
                    to_scale(m.q95, scale), decimals(m.ess_bulk, 0), decimals(m.ess_tail, 0),
                    decimals(m.rhat, 3),
                    std::isnan(m.mean) ? "" : small_histogram(draws.parameters[i], draws.weights)});
  }
  text += format_table(rows);
  if (names.size() > most_parameters_shown)
    text += fmt::format("and {} more before the last {}, which --json lists\n",
                        names.size() - most_parameters_shown, last_parameters_shown);
}

void add_verdict(std::string& text, const Findings& findings) {
  text += fmt::format("\nVerdict: {}\n", verdict_of(findings));
  for (const Finding& finding : findings)
    text += fmt::format("  - {}\n", printable(wording_of(finding).reason));
  for (const std::string& advice : advice_of(findings)) text += fmt::format("  Next: {}\n", advice);
}

}  // namespace

std::string describe_device(std::string_view device, int threads) {
  if (device != "cpu") return std::string(device);
  return fmt::format("cpu ({}, {} thread{})", simd_description(), threads, threads > 1 ? "s" : "");
}

void print_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                     const PointCloud& draws) {
  std::string text;
  add_marginals(text, names, marginals, draws);
  fmt::print("{}", text);
}

void print_verdict(const Findings& findings) {
  std::string text;
  add_verdict(text, findings);
  fmt::print("{}", text);
}

void print_run(const Setup& setup, const Run& run) { fmt::print("{}", format_run(setup, run)); }

std::string format_run(const Setup& setup, const Run& run) {
  std::string text;
  const Settings& settings = run.settings;
  const Result& result = run.result;
  const std::string& file = setup.request.data_file;
  const std::string data =
      file.empty() && setup.model->is_compiled()
          ? ""
          : fmt::format(" on {}{}", setup.rows > 0 ? fmt::format("{} rows of ", setup.rows) : "",
                        file.empty() ? "reference data" : file);
  text += fmt::format("{}, seed {}, {}\n", printable(setup.request.model + data), settings.seed,
                      describe_device(run.device, run.threads));
  add_roles(text, setup.reading);
  add_priors(text, setup);
  text += fmt::format("Sampler: {}{}, {}\n\n", settings.classic ? "classic " : "",
                      name_of(result.sampler), result.method);
  return text + format_outcome(setup.target.shown_names(), run);
}

std::string format_outcome(std::span<const std::string> names, const Run& run) {
  std::string text;
  const Result& result = run.result;
  add_marginals(text, names, result.marginals, result.draws.cloud());
  if (result.modes.size() > 1 || has_modes(result.modes)) add_modes(text, names, result.modes);

  text += "\n";
  add_fit(text, run);
  std::vector<std::string> figures;
  for (Statistic statistic : result.statistics) {
    std::ranges::replace(statistic.name, '_', ' ');
    const double value = statistic.value;
    figures.push_back(statistic.name + " " +
                      (value < 100 ? fmt::format("{:.3g}", value) : decimals(value, 0)));
  }
  if (!figures.empty()) text += fmt::format("Diagnostics: {}\n", fmt::join(figures, ", "));
  if (result.likelihood_calls > 0)
    text += fmt::format("{} {} calls, ", abbreviated(static_cast<double>(result.likelihood_calls)),
                        result.gradient_calls > 0 ? "gradient" : "likelihood");
  text += fmt::format("{} of sampling, {} in all\n", duration(result.sampling_seconds),
                      duration(run.total_seconds));
  for (const std::string& note : result.notes) text += fmt::format("Note: {}\n", printable(note));
  add_verdict(text, result.findings);
  return text;
}

}  // namespace tercet
