#include "host/stats/pareto.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "host/stats/extremes.hpp"
#include "host/stats/sort.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr std::size_t shortest_tail = 5;
constexpr double flat_tolerance = 1e-9;  // Weights this close differ only by rounding.
constexpr double uniform_shape = -1;
constexpr ParetoFit unfitted_tail = {std::numeric_limits<double>::infinity()};

// The maximum-likelihood shape k, given theta = -k / sigma.
double shape_given(double theta, std::span<const double> excesses) {
  double sum = 0;
  for (const double excess : excesses) sum += std::log1p(-theta * excess);
  return sum / static_cast<double>(excesses.size());
}

// Zhang and Stephens (2009): average theta over a grid, weighted by its profile likelihood.
ParetoFit fit_excesses(std::span<const double> ascending) {
  const auto count = static_cast<double>(ascending.size());
  const double quartile = ascending[(ascending.size() + 2) / 4 - 1];
  const std::size_t nodes = 30 + static_cast<std::size_t>(std::sqrt(count));
  double peak = -std::numeric_limits<double>::infinity();
  double mass = 0;
  double moment = 0;
  for (std::size_t node = 0; node < nodes; ++node) {
    const double stretch =
        std::sqrt(static_cast<double>(nodes) / (static_cast<double>(node) + 0.5));
    const double theta = 1 / ascending.back() + (1 - stretch) / (3 * quartile);
    const double shape = shape_given(theta, ascending);
    const double log_likelihood = count * (std::log(-theta / shape) - shape - 1);
    if (!std::isfinite(log_likelihood)) continue;  // Tied weights can give theta = 0 exactly.
    const double new_peak = std::max(peak, log_likelihood);
    const double rescale = std::exp(peak - new_peak);
    const double likelihood = std::exp(log_likelihood - new_peak);
    mass = mass * rescale + likelihood;
    moment = moment * rescale + likelihood * theta;
    peak = new_peak;
  }
  if (mass == 0) return unfitted_tail;
  const double theta = moment / mass;
  const double shape = shape_given(theta, ascending);
  // PSIS adds a prior worth ten observations at k = 0.5.
  return {(count * shape + 10 * 0.5) / (count + 10), -shape / theta};
}

// Returns the largest values in ascending order. A CPU is faster for not sorting the others.
std::vector<double> largest_of(Device& device, std::span<const double> values, i64 count) {
  if (!device.is_host()) {
    const diagnostics::Sorted sorted(device, values.data(), std::ssize(values));
    return download(device, sorted.values.data() + values.size() - count, count);
  }
  std::vector<double> largest(values.begin(), values.end());
  std::nth_element(largest.begin(), largest.begin() + count - 1, largest.end(), std::greater());
  largest.resize(count);
  std::sort(largest.begin(), largest.end());
  return largest;
}

}  // namespace

double ParetoFit::quantile(double share) const {
  const double tail = -std::log1p(-share);
  return scale * (shape == 0 ? tail : std::expm1(shape * tail) / shape);
}

i64 pareto_tail_length(i64 count, double efficiency) {
  const auto draws = static_cast<double>(count);
  return static_cast<i64>(std::ceil(std::min(draws / 5, 3 * std::sqrt(draws / efficiency))));
}

ParetoFit fit_pareto_tail(std::span<const double> largest) {
  if (largest.back() <= 0) return unfitted_tail;
  const double cutoff =
      std::max(largest.front() / largest.back(), std::numeric_limits<double>::min());
  if (cutoff > 1 - flat_tolerance) return {uniform_shape};

  std::vector<double> excesses;
  for (const double weight : largest) {
    const double excess = weight / largest.back() - cutoff;
    if (excess > 0) excesses.push_back(excess);
  }
  ParetoFit fit = excesses.size() < shortest_tail ? unfitted_tail : fit_excesses(excesses);
  if (std::isfinite(fit.shape)) fit = {fit.shape, fit.scale, cutoff, excesses.size()};
  return fit;
}

double pareto_k(Device& device, std::span<const double> weights) {
  if (weights.size() < 2 || !finite_extremes(device, weights.data(), std::ssize(weights)))
    return unfitted_tail.shape;
  const i64 tail = pareto_tail_length(std::ssize(weights), 1);
  return fit_pareto_tail(largest_of(device, weights, tail + 1)).shape;
}

}  // namespace tercet
