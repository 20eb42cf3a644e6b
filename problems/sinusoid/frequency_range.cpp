#include "problems/sinusoid/frequency_range.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace tercet {
namespace {

// Cycles per unit of time: for days, periods down to an hour.
constexpr double usual_highest = 24;

// The step of the lattice on which all gaps lie, or 0. Sorted gaps.
double lattice_step(const std::vector<double>& gaps, double rounding) {
  double span = 0;
  double steps = 0;
  double step = gaps.front();
  // Short gaps first, so that the step is precise by the time a long gap is counted in it.
  for (const double gap : gaps) {
    const double multiple = std::round(gap / step);
    if (std::abs(gap / step - multiple) > rounding * std::sqrt(multiple)) return 0;
    span += gap;
    steps += multiple;
    step = span / steps;
  }
  return step;
}

}  // namespace

FrequencyRange default_frequency_range(std::vector<double> times, double signal_to_noise) {
  std::sort(times.begin(), times.end());
  const double span = times.back() - times.front();
  std::vector<double> gaps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) gaps.push_back(times[i] - times[i - 1]);
  }
  std::sort(gaps.begin(), gaps.end());

  // Regular sampling mirrors every peak at the Nyquist frequency. Irregular sampling does not, and
  // sees periods far shorter than its usual gap.
  const double step = lattice_step(gaps, std::min(0.002, 0.1 / signal_to_noise));
  // Visits often come in groups, whose short gaps say nothing of the cadence.
  const double usual_nyquist = 0.5 / gaps[gaps.size() * 3 / 4];
  const double wanted = std::max(usual_highest, usual_nyquist);
  const double nyquist = step > 0 ? 0.5 / step : std::numeric_limits<double>::infinity();
  const double highest = std::min({nyquist, wanted, most_scanned_cycles / span});
  return {std::min(0.5 / span, 0.1 * highest), highest, highest == nyquist, nyquist};
}

}  // namespace tercet
