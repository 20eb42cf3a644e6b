#include "host/diagnostics/mixing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "host/diagnostics/autocovariance.hpp"

namespace tercet::diagnostics {
namespace {

// With divisor n - 1, and exactly zero for equal values.
double sample_variance(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  double sum = 0;
  for (const double value : values) sum += value - values[0];
  const double mean = values[0] + sum / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (count - 1);
}

}  // namespace

double split_rhat(const HalfChains& halves, std::size_t chains_per_group) {
  const std::span<const double> means = halves.means();
  const auto sequence_of = [&](std::size_t half) {
    return half / (2 * chains_per_group) * 2 + half % 2;
  };
  std::vector<double> pooled(halves.count() / chains_per_group);
  for (std::size_t half = 0; half < means.size(); ++half) pooled[sequence_of(half)] += means[half];
  for (double& mean : pooled) mean /= static_cast<double>(chains_per_group);

  double squares = halves.sum_of_squares();
  for (std::size_t half = 0; half < means.size(); ++half) {
    const double offset = means[half] - pooled[sequence_of(half)];
    squares += static_cast<double>(halves.length()) * offset * offset;
  }
  const auto length = static_cast<double>(halves.length() * chains_per_group);
  const double within = squares / (static_cast<double>(pooled.size()) * (length - 1));
  return std::sqrt((length - 1) / length + sample_variance(pooled) / within);
}

double effective_size(const HalfChains& halves) {
  const std::size_t length = halves.length();
  const auto draws = static_cast<double>(halves.count() * length);
  const double squares = halves.sum_of_squares();
  const double within = squares / static_cast<double>(halves.count() * (length - 1));
  const double total = squares / draws + sample_variance(halves.means());
  if (total == 0) return draws;
  if (!std::isfinite(total)) return std::numeric_limits<double>::quiet_NaN();

  // The share of variance between halves is about tau / length, and a few tau of lags are needed.
  const double rough_tau = static_cast<double>(length) * (1 - squares / draws / total);
  Autocovariance covariance(halves, static_cast<std::size_t>(3 * std::max(rough_tau, 0.0)));
  const auto correlation = [&](std::size_t lag) {
    return lag < length ? 1 - (within - covariance.at(lag)) / total : 0;
  };

  // Geyer's initial monotone sequence: add pairs of lags while they are positive, each no larger
  // than the last. The final lags rest on too few terms to use, but the first pair always counts.
  double tau = -1;
  double ceiling = std::numeric_limits<double>::infinity();
  double even = 1;
  double pair = even + correlation(1);
  for (std::size_t lag = 2; pair > 0 && (lag == 2 || lag + 2 < length); lag += 2) {
    ceiling = std::min(ceiling, pair);
    tau += 2 * ceiling;
    even = correlation(lag);
    pair = even + correlation(lag + 1);
  }
  // Half of the next even lag's term steadies the estimate for antithetic chains.
  if (even > 0 || pair >= 0) tau += even;
  return draws / std::max(tau, 1 / std::log10(draws));
}

}  // namespace tercet::diagnostics
