#include "problems/sinusoid/review.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "host/stats/prior_review.hpp"
#include "problems/sinusoid/other_peaks.hpp"
#include "problems/sinusoid/scales.hpp"
#include "problems/sinusoid/sine_fit.hpp"

namespace tercet {
namespace {

bool has_default_frequencies(const Setup& setup) {
  return setup.target.scanned() == 0 && setup.parameters.front().scaled_from_data;
}

// Returns a better peak that the range cannot hold.
std::optional<SinePeak> widen_range(Setup& setup, const Data& data) {
  if (!has_default_frequencies(setup)) return std::nullopt;
  const Columns& columns = data.columns;
  const std::optional<SinePeak> peak = peak_outside_range(columns);
  if (!peak) return std::nullopt;
  Parameter& f = setup.parameters.front();
  const auto [first, last] = std::ranges::minmax(columns.at("t"));
  // With room for the peak's own aliases, among which the samplers choose.
  const double high = to_digits(std::min({1.5 * peak->frequency, usual_frequencies(columns).nyquist,
                                          most_scanned_cycles / (last - first) / data.harmonics}),
                                6);
  if (peak->frequency < f.prior.high || peak->frequency > high) {
    return peak;
  }
  f.remark = fmt::format(
      "The range of f reaches past the usual {:g}, since a peak near {:.6g} beats all below that.",
      f.prior.high, peak->frequency);
  f.prior = uniform(f.prior.low, high);
  setup.target.parameters.front() = f;
  return std::nullopt;
}

void review_outside_peak(const Fitted& fitted, const SinePeak& outside) {
  const auto& [setup, data, prepared, result] = fitted;
  // Then the edge is a finding already.
  if (std::ranges::count(result.at_prior_edge, "f") > 0) return;
  const Prior& prior = setup.parameters.front().prior;
  const SineFit fit(data.columns);
  const double found =
      data.harmonics > 1 ? result.best_log_like : fit.log_like(result.best_fit.front());
  if (!outweighs(outside, found, fit, {prior.low, prior.high})) return;
  result.findings.push_back(
      {Rule::peak_outside_range, "f", outside.frequency, not_applicable, {prior.low, prior.high}});
}

void advise_harmonics(const Data& data, bool fits_poorly, Result& result) {
  const int harmonics = data.harmonics;
  if (!result.period || data.is_reference || harmonics == most_harmonics) return;
  if (lacks_harmonics(data.columns, 1 / result.period->value, harmonics)) {
    result.notes.push_back(fmt::format(
        "The residuals repeat with the period, or with twice it, so the curve has more shape than "
        "the model. Try --harmonics {}, and compare ln Z.",
        harmonics + 1));
  } else if (fits_poorly && harmonics == 1) {
    result.notes.emplace_back(
        "For a curve with sharp features, try --harmonics 3. The residuals show no second "
        "harmonic, so a second signal or errors that are too small may be the cause.");
  }
}

// A run that is too short alone may pass once merged, so its priors are judged too.
void review_period_search(const Fitted& fitted, const std::optional<SinePeak>& outside,
                          bool was_cut_short) {
  const Target& target = fitted.setup.target;
  Result& result = fitted.result;
  const bool has_errors = fitted.data.columns.contains("y_err");
  if (!has_errors)
    result.notes.emplace_back("The table has no errors, so the jitter is all the scatter.");
  const bool fits_poorly = has_errors && review_chi_squared(fitted);
  if (was_cut_short) return;
  if (!result.findings.empty()) review_scaled_edges(target, result);
  if (outside) review_outside_peak(fitted, *outside);
  const int f = target.scanned();
  if (!result.findings.empty() || f < 0 ||
      std::ranges::count(result.unconstrained, target.parameters[f].name) > 0)
    return;
  const Mode& mode = result.modes.front();
  result.period = {1 / mode.center[f], mode.sd[f] / std::pow(mode.center[f], 2)};
  advise_harmonics(fitted.data, fits_poorly, result);
}

}  // namespace

Review finish_period_search(Setup& setup, const Data& data) {
  return [outside = widen_range(setup, data)](const Fitted& fitted, bool was_cut_short) {
    review_period_search(fitted, outside, was_cut_short);
  };
}

std::optional<Setup> before_widening(const Setup& setup, const Data& data) {
  if (!has_default_frequencies(setup)) return std::nullopt;
  const FrequencyRange range = usual_frequencies(data.columns);
  if (setup.parameters.front().prior.high == range.high) return std::nullopt;
  Setup usual = setup;
  usual.parameters.front().prior = uniform(range.low, range.high);
  usual.target.parameters.front() = usual.parameters.front();
  return usual;
}

}  // namespace tercet
