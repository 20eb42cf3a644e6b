// Exact answers for linear models, by methods that share nothing with the samplers.
#pragma once

#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "host/models/header/model_data.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {

// Sums over the points of an even grid, in a range that cannot overflow.
class GridSums {
 public:
  explicit GridSums(std::size_t parameters) : first_(parameters), second_(parameters) {}

  void add_weight(long double weight) { total_ += weight; }
  void add(std::size_t i, long double weight, long double mean, long double variance) {
    first_[i] += weight * mean;
    second_[i] += weight * (mean * mean + variance);
  }

  long double total() const { return total_; }

  Exact exact() const {
    Exact answer = {static_cast<double>(std::log(total_))};
    for (std::size_t i = 0; i < first_.size(); ++i) {
      const long double mean = first_[i] / total_;
      answer.moments.push_back({static_cast<int>(i), static_cast<double>(mean),
                                static_cast<double>(std::sqrt(second_[i] / total_ - mean * mean))});
    }
    return answer;
  }

 private:
  long double total_ = 0;
  std::vector<long double> first_;
  std::vector<long double> second_;
};

inline long double inverse_gamma_of_log_sigma(long double sigma, long double a, long double b) {
  return 2 * std::exp(a * std::log(b / (sigma * sigma)) - std::lgamma(a) - b / (sigma * sigma));
}

// Under normal priors, from the Cholesky factor of the covariance of y at each ln sigma.
class NormalReference {
 public:
  using OfSigma = std::function<long double(long double)>;

  // `noise` is the prior density of ln sigma, which ends at `most_sigma`.
  NormalReference(const DataArray& x, const std::vector<double>& y, const OfSigma& prior_sd,
                  const OfSigma& noise, double most_sigma)
      : x_(x), rows_(y.size()), sums_(x.columns + 1) {
    const std::size_t size = x.columns;
    std::vector<long double> gram(rows_ * rows_);
    for (std::size_t k = 0; k < gram.size(); ++k) {
      for (std::size_t j = 0; j < size; ++j) gram[k] += at(k / rows_, j) * at(k % rows_, j);
    }
    for (int node = nodes - 1; node >= 0; --node) {
      const long double sigma = most_sigma * std::exp(-step * (node + 0.5L));
      const long double variance = prior_sd(sigma) * prior_sd(sigma);
      const long double determinant = factor(gram, variance, sigma * sigma);
      const auto white = whiten([&](std::size_t i) { return y[i]; });
      const long double weight = step * noise(sigma) * std::exp(-dot(white, white) / 2) /
                                 determinant / std::pow(2 * std::numbers::pi, rows_ / 2.0L);
      if (std::isnan(weight)) continue;  // Far too small a sigma for the residuals.
      sums_.add_weight(weight);
      sums_.add(size, weight, sigma, 0);
      edges_.emplace_back(sigma * std::exp(step / 2), sums_.total());
      for (std::size_t j = 0; weight > 1e-18 * sums_.total() && j < size; ++j) {
        const auto column = whiten([&](std::size_t i) { return variance * at(i, j); });
        sums_.add(j, weight, dot(column, white), variance - dot(column, column));
      }
    }
  }

  Exact exact() const { return sums_.exact(); }

  double sigma_quantile(double share) const {
    std::size_t k = 1;
    while (edges_[k].second < share * sums_.total()) ++k;
    const long double within =
        (share * sums_.total() - edges_[k - 1].second) / (edges_[k].second - edges_[k - 1].second);
    return static_cast<double>(edges_[k - 1].first * std::exp(step * within));
  }

 private:
  static constexpr int nodes = 4000;
  static constexpr long double step = 0.006;

  long double at(std::size_t i, std::size_t j) const { return x_.values[i * x_.columns + j]; }

  static long double dot(const std::vector<long double>& a, const std::vector<long double>& b) {
    long double sum = 0;
    for (std::size_t i = 0; i < a.size(); ++i) sum += a[i] * b[i];
    return sum;
  }

  long double factor(const std::vector<long double>& gram, long double scale, long double noise) {
    lower_.assign(gram.size(), 0);
    long double determinant = 1;
    for (std::size_t i = 0; i < rows_; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        long double rest = scale * gram[i * rows_ + j] + (i == j ? noise : 0);
        for (std::size_t k = 0; k < j; ++k) rest -= lower_[i * rows_ + k] * lower_[j * rows_ + k];
        lower_[i * rows_ + j] = i == j ? std::sqrt(rest) : rest / lower_[j * rows_ + j];
      }
      determinant *= lower_[i * rows_ + i];
    }
    return determinant;
  }

  std::vector<long double> whiten(const std::function<long double(std::size_t)>& element) const {
    std::vector<long double> white;
    for (std::size_t i = 0; i < rows_; ++i) {
      long double rest = element(i);
      for (std::size_t k = 0; k < i; ++k) rest -= lower_[i * rows_ + k] * white[k];
      white.push_back(rest / lower_[i * rows_ + i]);
    }
    return white;
  }

  const DataArray& x_;
  std::size_t rows_;
  GridSums sums_;
  std::vector<long double> lower_;
  std::vector<std::pair<long double, long double>> edges_;  // Sigma, and the mass below it.
};

// The published lasso with two coefficients, on a grid over them. Sigma integrates in closed form.
inline Exact lasso_on_a_grid(const DataArray& x, const std::vector<double>& y, double reach) {
  constexpr int half = 500;
  constexpr double vague = 5e-5;
  const double step = reach / half;
  // The prior density, times 1, lambda2 and its square, by |beta1| + |beta2| in steps.
  std::vector<std::array<long double, 3>> prior(2 * half + 1);
  for (std::size_t k = 0; k < prior.size(); ++k) {
    for (int node = -1000; node < 350; ++node) {
      const double lambda2 = std::exp(0.02 * node);
      const double density = 0.02 * 0.1 * lambda2 * lambda2 / 4 *
                             std::exp(-0.1 * lambda2 - std::sqrt(lambda2) * k * step);
      for (int power = 0; power < 3; ++power) prior[k][power] += density * std::pow(lambda2, power);
    }
  }
  const double shape = vague + y.size() / 2.0;
  const double constant = vague * std::log(vague) + std::lgamma(shape) - std::lgamma(vague) -
                          y.size() / 2.0 * std::log(2 * std::numbers::pi);
  GridSums sums(4);
  for (int a = -half; a <= half; ++a) {
    for (int b = -half; b <= half; ++b) {
      double scale = vague;
      for (std::size_t i = 0; i < y.size(); ++i)
        scale += std::pow(y[i] - step * (a * x.values[2 * i] + b * x.values[2 * i + 1]), 2) / 2;
      const auto& [density, first, second] = prior[std::abs(a) + std::abs(b)];
      const long double weight =
          step * step * density * std::exp(constant - shape * std::log(scale));
      const double sigma =
          std::sqrt(scale) * std::exp(std::lgamma(shape - 0.5) - std::lgamma(shape));
      sums.add_weight(weight);
      sums.add(0, weight, a * step, 0);
      sums.add(1, weight, b * step, 0);
      sums.add(2, weight, sigma, scale / (shape - 1) - sigma * sigma);
      sums.add(3, weight, first / density, second / density - std::pow(first / density, 2));
    }
  }
  return sums.exact();
}

}  // namespace tercet
