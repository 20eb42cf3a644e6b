#include "host/stats/loo.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include "host/base/memory.hpp"
#include "host/stats/pareto.hpp"

namespace tercet {
namespace {

// The sums of exp(x) and of its square, in units of the largest exp(x) so far.
struct ExpSums {
  double top = -infinity();
  double sum = 0;
  double squares = 0;

  void raise_to(double x) {
    const double factor = std::exp(top - x);
    sum *= factor;
    squares *= factor * factor;
    top = x;
  }

  void add(double x) {
    if (x > top) raise_to(x);
    const double term = std::exp(x - top);
    sum += term;
    squares += term * term;
  }
};

// One observation's importance ratios, 1 / likelihood: the largest few, and sums of the rest.
class Ratios {
 public:
  struct Score {
    double elpd = not_applicable;
    double pareto_k = not_applicable;
    double in_sample = not_applicable;  // The log predictive density, given all observations.
    double variance = not_applicable;   // Of elpd, were the draws independent.
  };

  explicit Ratios(std::size_t kept) : kept_(kept) { lowest_.reserve(kept); }

  void add(double log_like) {
    is_finite_ = is_finite_ && std::isfinite(log_like);
    if (!is_finite_) return;
    likelihoods_.add(log_like);
    if (lowest_.size() == kept_) {
      body_.add(-std::max(log_like, lowest_.front()));
      if (log_like >= lowest_.front()) return;
      std::ranges::pop_heap(lowest_);
      lowest_.pop_back();
    }
    lowest_.push_back(log_like);
    std::ranges::push_heap(lowest_);
  }

  Score score(i64 draws) && {
    if (!is_finite_) return {};
    std::ranges::sort(lowest_, std::greater());
    const double least = lowest_.back();
    std::vector<double> ratios(kept_);
    std::ranges::transform(lowest_, ratios.begin(), [&](double x) { return std::exp(least - x); });
    const ParetoFit fit = fit_pareto_tail(ratios);

    // elpd is the log of the weighted mean of the likelihood. Where a weight is the raw ratio,
    // their product is 1.
    body_.raise_to(-least);
    const std::size_t raw = kept_ - fit.count;
    for (std::size_t k = 0; k < raw; ++k) body_.add(-lowest_[k]);
    const auto in_body = static_cast<double>(draws - fit.count);
    std::vector<double> weights(fit.count);
    double total = body_.sum;
    ExpSums products = {0, in_body, 0};
    for (std::size_t k = 0; k < fit.count; ++k) {
      total += weights[k] = std::min(1.0, fit.cutoff + fit.quantile((k + 0.5) / fit.count));
      products.add(std::log(weights[k]) + lowest_[raw + k] - least);
    }
    const double log_mean = products.top + std::log(products.sum / total);

    // By the delta method, the sum of the squares of weight x (likelihood / mean - 1).
    const double inverse = std::exp(-log_mean);
    double squares = in_body * inverse * inverse - 2 * inverse * body_.sum + body_.squares;
    for (std::size_t k = 0; k < fit.count; ++k)
      squares += std::pow(weights[k] * std::expm1(lowest_[raw + k] - least - log_mean), 2);
    // Ties, as whole-number parameters make, can leave too few values for a fit. The largest of m
    // ratios in a tail of the shape k is about m^k times their cutoff.
    const double shape = std::isfinite(fit.shape)
                             ? fit.shape
                             : (lowest_.front() - least) / std::log(static_cast<double>(kept_));
    return {least + log_mean, shape, likelihoods_.top + std::log(likelihoods_.sum / draws),
            std::max(squares, 0.0) / (total * total)};
  }

 private:
  std::size_t kept_;
  std::vector<double> lowest_;  // A heap of log likelihoods.
  ExpSums body_;
  ExpSums likelihoods_;
  bool is_finite_ = true;
};

// The slope of the sum of log(mixture + step x direction).
double mixture_slope(std::span<const double> mixture, std::span<const double> direction,
                     double step) {
  double slope = 0;
  for (std::size_t i = 0; i < mixture.size(); ++i)
    slope += direction[i] / std::max(mixture[i] + step * direction[i], 1e-200);
  return slope;
}

}  // namespace

Loo psis_loo(i64 draws, std::size_t observations,
             const std::function<void(i64 draw, double* values)>& fill, double efficiency,
             ThreadPool& pool, Interrupt interrupt) {
  const auto kept =
      static_cast<std::size_t>(std::min(draws, pareto_tail_length(draws, efficiency) + 1));
  const i64 block = std::clamp<i64>((1 << 18) / observations, 64, 4096);
  require_memory(1.0 * sizeof(double) * observations * (kept + block), "cross-validation",
                 "Use fewer draws.");
  std::vector<Ratios> all;
  all.reserve(observations);
  while (all.size() < observations) all.emplace_back(kept);
  const auto for_each_index = [&](i64 count, const auto& task) {
    pool.for_each(pool.size(), [&](int k) {
      for (i64 i = k * count / pool.size(); i < (k + 1) * count / pool.size(); ++i) task(i);
    });
  };
  std::vector<double> values(block * observations);
  for (i64 first = 0; first < draws; first += block) {
    interrupt.check();
    const i64 rows = std::min(block, draws - first);
    for_each_index(rows, [&](i64 row) { fill(first + row, &values[row * observations]); });
    for_each_index(std::ssize(all), [&](i64 i) {
      for (i64 row = 0; row < rows; ++row) all[i].add(values[row * observations + i]);
    });
  }
  std::vector<Ratios::Score> scores(observations);
  for_each_index(std::ssize(all), [&](i64 i) { scores[i] = std::move(all[i]).score(draws); });

  Loo loo;
  for (const Ratios::Score& score : scores) {
    loo.elpd.push_back(score.elpd);
    loo.pareto_k.push_back(score.pareto_k);
    loo.p_loo += score.in_sample - score.elpd;
    loo.mcse += score.variance / efficiency;
  }
  loo.mcse = std::sqrt(loo.mcse);
  loo.good_k = std::min(0.7, 1 - 1 / std::log10(static_cast<double>(draws)));
  return loo;
}

Estimate sum_over_observations(std::span<const double> terms) {
  const double sum = std::accumulate(terms.begin(), terms.end(), 0.0);
  double squares = 0;
  for (const double term : terms) squares += std::pow(term - sum / terms.size(), 2);
  return {sum, std::sqrt(squares)};
}

// The log score is concave in the weights. Each step moves weight, as far as it pays, to the model
// with the highest slope, from the one for which a Newton step promises most.
std::vector<double> stacking_weights(std::span<const std::vector<double>> elpds) {
  constexpr int most_steps = 1000;
  const std::size_t count = elpds[0].size();
  std::vector<double> weights(elpds.size(), 1.0 / elpds.size());
  std::vector<std::vector<double>> densities(elpds.begin(), elpds.end());
  std::vector<double> mixture(count);
  for (std::size_t i = 0; i < count; ++i) {
    double top = -infinity();
    for (const std::vector<double>& elpd : elpds) top = std::max(top, elpd[i]);
    for (std::vector<double>& each : densities)
      mixture[i] += weights[0] * (each[i] = std::exp(each[i] - top));
  }
  std::vector<double> slopes(weights.size());
  std::vector<double> direction(count);
  for (int steps = 0; steps < most_steps; ++steps) {
    for (std::size_t k = 0; k < slopes.size(); ++k)
      slopes[k] = mixture_slope(mixture, densities[k], 0) / count;
    const std::size_t to = std::ranges::max_element(slopes) - slopes.begin();
    std::size_t from = to;
    double best_gain = 0;
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      if (weights[k] == 0 || slopes[to] - slopes[k] < 1e-9) continue;
      double curvature = 0;
      for (std::size_t i = 0; i < count; ++i)
        curvature += std::pow((densities[to][i] - densities[k][i]) / mixture[i], 2);
      const double gain = std::pow(slopes[to] - slopes[k], 2) / curvature;
      if (gain > best_gain) std::tie(from, best_gain) = std::pair(k, gain);
    }
    if (from == to) break;
    std::ranges::transform(densities[to], densities[from], direction.begin(), std::minus());
    double step = weights[from];
    if (mixture_slope(mixture, direction, step) < 0) {
      for (double low = 0; step - low > 1e-12;) {
        const double middle = (low + step) / 2;
        (mixture_slope(mixture, direction, middle) > 0 ? low : step) = middle;
      }
    }
    weights[to] += step;
    weights[from] -= step;
    for (std::size_t i = 0; i < count; ++i) mixture[i] += step * direction[i];
  }
  return weights;
}

}  // namespace tercet
