#include "problems/sinusoid/review.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "problems/built_in_model.hpp"
#include "problems/sinusoid/other_peaks.hpp"
#include "problems/sinusoid/scales.hpp"

namespace tercet {
namespace {

bool has_default_frequencies(const Setup& setup) {
  return setup.target.scanned() == 0 && setup.parameters.front().scaled_from_data;
}

}  // namespace

void widen_period_search(Setup& setup) {
  if (!has_default_frequencies(setup)) return;
  const Columns& columns = setup.data.columns;
  const std::optional<SinePeak> peak = peak_outside_range(columns);
  if (!peak) return;
  Parameter& f = setup.parameters.front();
  const auto [first, last] = std::ranges::minmax(columns.at("t"));
  // With room for the peak's own aliases, among which the samplers choose.
  const double high =
      to_digits(std::min({1.5 * peak->frequency, usual_frequencies(columns).nyquist,
                          most_scanned_cycles / (last - first) / setup.data.harmonics}),
                6);
  if (peak->frequency < f.prior.high || peak->frequency > high) {
    setup.likelihood = built_in_likelihood(peak);
    return;
  }
  f.remark = fmt::format(
      "The range of f reaches past the usual {:g}, since a peak near {:.6g} beats all below that.",
      f.prior.high, peak->frequency);
  f.prior = uniform(f.prior.low, high);
  setup.target.parameters.front() = f;
}

std::optional<Setup> before_widening(const Setup& setup) {
  if (!has_default_frequencies(setup)) return std::nullopt;
  const FrequencyRange range = usual_frequencies(setup.data.columns);
  if (setup.parameters.front().prior.high == range.high) return std::nullopt;
  Setup usual = setup;
  usual.parameters.front().prior = uniform(range.low, range.high);
  usual.target.parameters.front() = usual.parameters.front();
  return usual;
}

void judge_against_peak(const Setup& setup, const SinePeak& outside, Result& result) {
  // Then the edge is a finding already.
  if (std::ranges::count(result.at_prior_edge, "f") > 0) return;
  const Prior& prior = setup.parameters.front().prior;
  const SineFit fit(setup.data.columns);
  const double found =
      setup.data.harmonics > 1 ? result.best_log_like : fit.log_like(result.best_fit.front());
  if (!outweighs(outside, found, fit, {prior.low, prior.high})) return;
  const std::string rest = fmt::format(
      "the default range of f, {:g} to {:g}, fits better than any within it, so the period found "
      "may be its alias.",
      prior.low, prior.high);
  if (outside.frequency < prior.low) {
    result.findings.push_back(
        {"A trend or a wave below " + rest,
         fmt::format("Subtract the trend, or search lower with --prior 'f=loguniform({:g},{:g})'.",
                     prior.low / 10, prior.high)});
    return;
  }
  const double reach = std::min(outside.frequency, prior.high) / 2;
  result.findings.push_back({fmt::format("A peak at f = {:.6g}, above {}", outside.frequency, rest),
                             fmt::format("Search there with --prior 'f=uniform({:.6g},{:.6g})'.",
                                         outside.frequency - reach, outside.frequency + reach)});
}

}  // namespace tercet
