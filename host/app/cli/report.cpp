#include "host/app/cli/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/standard_output.hpp"
#include "host/app/cli/text.hpp"
#include "host/base/prior_text.hpp"
#include "host/cpu/built_in.hpp"
#include "host/stats/weighted.hpp"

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
  for (const auto& [role, column] : reading.roles)
    roles.push_back(fmt::format("{} = {}", role, column));
  if (!roles.empty())
    text += fmt::format("Columns: {}\n", printable(fmt::to_string(fmt::join(roles, ", "))));
}

// The parameters in which the modes differ most from the heaviest, in its sds.
std::vector<std::size_t> mode_columns(const std::vector<Mode>& modes, std::size_t count) {
  const auto distance = [&](std::size_t i) {
    double most = 0;
    for (const Mode& mode : modes) {
      const double sds = std::abs(mode.center[i] - modes[0].center[i]) / modes[0].sd[i];
      if (std::isfinite(sds)) most = std::max(most, sds);
    }
    return most;
  };
  std::vector<std::size_t> columns(count);
  std::iota(columns.begin(), columns.end(), 0);
  std::ranges::stable_sort(columns, std::greater(), distance);
  columns.resize(std::min(count, most_mode_columns));
  std::ranges::sort(columns);
  return columns;
}

void add_modes(std::string& text, std::span<const std::string> names,
               const std::vector<Mode>& modes) {
  const std::vector<std::size_t> columns = mode_columns(modes, names.size());
  std::vector<std::vector<std::string>> rows = {{"mode", "weight"}};
  for (const std::size_t i : columns) rows[0].push_back(names[i]);
  for (const Mode& mode : std::span(modes).first(std::min(modes.size(), most_modes_shown))) {
    auto& row = rows.emplace_back();
    row = {std::to_string(rows.size() - 1),
           decimals(mode.weight, 4) + " ± " + decimals(mode.weight_err, 4)};
    for (const std::size_t i : columns) {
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

void add_fit(std::string& text, const RunRecord& run) {
  if (const auto [period, sd] = run.period; !std::isnan(period)) {
    text += fmt::format("Period = {} ± {}, with probability {:.3f}\n", to_scale(period, sd, 2),
                        to_scale(sd, sd, 2), run.modes[0].weight);
  }
  if (!std::isnan(run.log_z.value))
    text += fmt::format("ln Z = {}\n", log_with_error(run.log_z.value, run.log_z.error));
  if (const auto [log_odds, error] = run.log_odds_signal; !std::isnan(log_odds)) {
    text += fmt::format("Odds of a signal against none: {} (ln B = {})\n", odds(log_odds),
                        log_with_error(log_odds, error));
  }
  if (const RunRecord::BestFit& fit = run.best_fit; fit.dof.value_or(0) > 0) {
    text += fmt::format("Best fit: chi-squared / dof = {:.1f} / {} = {:.3f}\n", fit.chi2, *fit.dof,
                        fit.chi2_per_dof);
  }
}

std::string format_marginals(std::span<const std::string> names,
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
  if (names.size() <= most_parameters_shown) return format_table(rows);
  return fmt::format("{}and {} more before the last {}, which --json lists\n", format_table(rows),
                     names.size() - most_parameters_shown, last_parameters_shown);
}

std::string format_heading(const RunRecord& run, const Setup* setup) {
  if (setup == nullptr) return fmt::format("{}: {}\n\n", printable(run.model), run.method);
  const std::string& file = run.data.file;
  const std::string data =
      file.empty() && setup->model->is_compiled()
          ? ""
          : fmt::format(" on {}{}",
                        run.data.rows > 0 ? fmt::format("{} rows of ", run.data.rows) : "",
                        file.empty() ? "reference data" : file);
  std::string text = fmt::format("{}, seed {}, {}\n", printable(run.model + data), run.seed,
                                 describe_device(run.device, run.threads));
  add_roles(text, setup->reading);
  add_priors(text, *setup);
  return text + fmt::format("Sampler: {}{}, {}\n\n", run.classic ? "classic " : "", run.sampler,
                            run.method);
}

std::string format_outcome(const RunRecord& run, const PointCloud& draws) {
  std::string text = format_marginals(run.names, run.marginals, draws);
  if (run.modes.size() > 1 || has_modes(run.modes)) add_modes(text, run.names, run.modes);
  text += "\n";
  add_fit(text, run);
  std::vector<std::string> figures;
  for (auto [name, value] : run.diagnostics) {
    std::ranges::replace(name, '_', ' ');
    figures.push_back(name + " " +
                      (value < 100 ? fmt::format("{:.3g}", value) : decimals(value, 0)));
  }
  if (!figures.empty()) text += fmt::format("Diagnostics: {}\n", fmt::join(figures, ", "));
  if (run.likelihood_calls > 0)
    text += fmt::format("{} {} calls, ", abbreviated(static_cast<double>(run.likelihood_calls)),
                        2 * run.gradient_calls > run.likelihood_calls ? "gradient" : "likelihood");
  text += fmt::format("{} of sampling, {} in all\n", duration(run.seconds.sampling),
                      duration(run.seconds.total));
  for (const std::string& note : run.notes) text += fmt::format("Note: {}\n", printable(note));
  return text + format_verdict(run.verdict);
}

// A few thousand of the draws, evenly spread, are enough for a histogram.
Draws sample_of(const SavedTable& draws) {
  const std::vector<std::size_t> picks = spread_indices(draws.rows(), {}, 4093);
  Draws sample(static_cast<int>(draws.names.size()), 1, std::ssize(picks));
  for (int i = 0; i < sample.dim(); ++i) {
    std::ranges::transform(picks, sample.parameter(i).begin(),
                           [&](std::size_t row) { return draws.columns[i][row]; });
  }
  return sample;
}

}  // namespace

std::string describe_device(std::string_view device, int threads) {
  if (device != "cpu") return std::string(device);
  return fmt::format("cpu ({}, {} thread{})", simd_description(), threads, threads > 1 ? "s" : "");
}

void print_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                     const PointCloud& draws) {
  fmt::print("{}", format_marginals(names, marginals, draws));
}

std::string format_verdict(const Verdict& verdict) {
  std::string text = fmt::format("\nVerdict: {}\n", verdict.name);
  for (const std::string& reason : verdict.reasons)
    text += fmt::format("  - {}\n", printable(reason));
  for (const std::string& advice : verdict.advice) text += fmt::format("  Next: {}\n", advice);
  return text;
}

void print_verdict(const Findings& findings) {
  fmt::print("{}", format_verdict(verdict_for(findings)));
}

int print_result(const RunRecord& record, bool as_json, const Setup* setup, const Draws* draws) {
  print_answer([&] {
    if (as_json) return fmt::print("{}", to_text(write_summary(record)));
    const Draws sample = draws == nullptr ? sample_of(record.draws()) : Draws();
    fmt::print("{}{}", format_heading(record, setup),
               format_outcome(record, (draws == nullptr ? sample : *draws).cloud()));
  });
  return exit_status(record.verdict.findings);
}

}  // namespace tercet
