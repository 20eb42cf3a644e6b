#include "problems/sinusoid/other_peaks.hpp"

#include <algorithm>
#include <cmath>

#include "problems/fit_review.hpp"
#include "problems/sinusoid/scales.hpp"

namespace tercet {
namespace {

const double log_clear_odds = std::log(100);
// The frequency, two amplitudes, the offset and the jitter.
constexpr double fitted_parameters = 5;

// An alias leaves part of the signal in the residuals, so a fit that matches its errors gets only a
// short look.
double highest_to_try(const Columns& columns, const SineFit& fit, double high,
                      const SinePeak& inside) {
  if (columns.contains("y_err")) {
    const double sds = chi_squared_sds(fit.chi_squared(inside.frequency), fit.rows() - 4);
    if (sds > -3 && sds < 2) return 4 * high;
  }
  // In cycles over the time span. The floor serves times in years, and the ceiling takes a fraction
  // of a second.
  const double cycles = std::clamp(32 * high * fit.span(), 5e4, 1e6);
  return std::max(4 * high, cycles * std::min(1.0, 1e5 / fit.rows()) / fit.span());
}

}  // namespace

std::optional<SinePeak> peak_outside_range(const Columns& columns) {
  const SineFit fit(columns);
  if (fit.rows() <= fitted_parameters) return std::nullopt;
  const FrequencyRange usual = usual_frequencies(columns);
  const Interval range = {usual.low, usual.high};
  const SinePeak inside = fit.best_peak(range);
  // A trend, or a wave far longer than the data.
  const SinePeak below = {range.low / 2, fit.log_like(range.low / 2)};
  SinePeak above;
  if (!usual.stops_at_nyquist) {
    above = fit.best_peak(
        {range.high, std::min(usual.nyquist, highest_to_try(columns, fit, range.high, inside))});
  }
  const SinePeak& best = above.log_like > below.log_like ? above : below;
  if (!outweighs(best, inside.log_like, fit, range)) return std::nullopt;
  return best;
}

bool outweighs(const SinePeak& outside, double log_like, const SineFit& fit, Interval range) {
  // The best jitter flatters a fit to few rows: its integral would lose two more of them.
  const double trust = (fit.rows() - fitted_parameters) / (fit.rows() - 3);
  // A peak's prior weight falls as 1 / f beyond the range, and noise has one for each cycle.
  const double rarity = std::log(std::max(1.0, outside.frequency / range.high));
  const double log_trials = rarity + std::log(1 + range.high * fit.span());
  return trust * (outside.log_like - log_like) > log_clear_odds + rarity &&
         trust * (outside.log_like - fit.log_like(0)) > log_clear_odds + log_trials;
}

bool lacks_harmonics(const Columns& columns, double frequency, int harmonics) {
  SineFit fit(columns);
  if (fit.rows() <= fitted_parameters + 2 * harmonics) return false;
  for (int k = 1; k <= harmonics; ++k) fit.subtract(k * frequency);
  return std::max(fit.log_like((harmonics + 1) * frequency), fit.log_like(frequency / 2)) >
         fit.log_like(0) + log_clear_odds;
}

}  // namespace tercet
