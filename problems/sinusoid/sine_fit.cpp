#include "problems/sinusoid/sine_fit.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "kernels/special.hpp"
#include "problems/sinusoid/scales.hpp"
#include "problems/spectrum/periodogram.hpp"

namespace tercet {
namespace {

struct Maximum {
  double place;
  double value;
};

template <class Function>
Maximum golden_section(Interval range, int steps, const Function& function) {
  constexpr double share = 0.381966;
  const auto at = [&](double place) { return Maximum{place, function(place)}; };
  double near = range.low;
  double far = range.high;
  Maximum best = at(std::lerp(near, far, share));
  for (int step = 0; step < steps; ++step) {
    const Maximum next = at(std::lerp(best.place, far, share));
    if (next.value > best.value) {
      near = best.place;
      best = next;
    } else {
      far = near;
      near = next.place;
    }
  }
  return best;
}

template <class Function>
Maximum over_log_jitter(const Function& log_like) {
  return golden_section({std::log(least_scatter), std::log(prior_widths)}, 18,
                        [&](double log_jitter) { return log_like(std::exp(log_jitter)); });
}

Eigen::Vector3d terms_at(double turns) {
  const auto wave = sincos_turns(turns);
  return {wave.sine, wave.cosine, 1};
}

}  // namespace

struct SineFit::Solution {
  Eigen::Vector3d coefficients;
  double chi_squared;
  double log_like;
};

SineFit::SineFit(const Columns& columns)
    : t_(columns.at("t")), y_(columns.at("y")), variances_(t_.size()), scale_(scale_of(columns)) {
  const auto [first, last] = std::ranges::minmax(t_);
  span_ = last - first;
  for (double& t : t_) t -= std::midpoint(first, last);
  const double level = mean_of(y_);
  for (double& y : y_) y = (y - level) / scale_;
  if (columns.contains("y_err")) {
    std::ranges::transform(columns.at("y_err"), variances_.begin(),
                           [&](double error) { return std::pow(error / scale_, 2); });
  }
  quiet_jitter_ =
      std::exp(over_log_jitter([&](double jitter) { return solve(0, jitter).log_like; }).place);
}

SineFit::Solution SineFit::solve(double frequency, double jitter) const {
  Eigen::Matrix3d precision = Eigen::Matrix3d::Identity() / (prior_widths * prior_widths);
  Eigen::Vector3d moments = Eigen::Vector3d::Zero();
  double total = 0;
  double log_weights = 0;
  double product = 1;  // One logarithm serves many rows.
  for (std::size_t i = 0; i < t_.size(); ++i) {
    const double weight = 1 / (variances_[i] + jitter * jitter);
    const Eigen::Vector3d terms = terms_at(frequency * t_[i]);
    precision.noalias() += (weight * terms) * terms.transpose();
    moments += weight * y_[i] * terms;
    total += weight * y_[i] * y_[i];
    product *= weight;
    if (product < 1e-100 || product > 1e100) log_weights += std::log(std::exchange(product, 1));
  }
  const Eigen::LDLT<Eigen::Matrix3d> factors(precision);
  const Eigen::Vector3d coefficients = factors.solve(moments);
  const double chi_squared = total - moments.dot(coefficients);
  const double log_det = std::log(std::abs(factors.vectorD().prod()) * std::pow(prior_widths, 6));
  return {coefficients, chi_squared,
          0.5 * (log_weights + std::log(product) - chi_squared - log_det) -
              rows() * (half_log_two_pi + std::log(scale_))};
}

double SineFit::log_like(double frequency) const {
  return over_log_jitter([&](double jitter) { return solve(frequency, jitter).log_like; }).value;
}

double SineFit::chi_squared(double frequency) const {
  return solve(frequency, least_scatter).chi_squared;
}

// The periodogram ignores that the sine, the cosine and the offset overlap, so its highest peaks
// are only candidates.
SinePeak SineFit::best_peak(Interval range) const {
  constexpr double least_share_of_power = 0.6;
  constexpr std::size_t finalists = 3;
  std::vector<double> weighted(y_.size());
  const double level = solve(0, quiet_jitter_).coefficients.tail<2>().sum();
  for (std::size_t i = 0; i < y_.size(); ++i)
    weighted[i] = (y_[i] - level) / (variances_[i] + quiet_jitter_ * quiet_jitter_);
  // The more rows, the less they overlap.
  const std::size_t count = std::clamp<std::size_t>(100'000 / y_.size(), finalists, 16);
  const std::vector<PeriodogramPeak> peaks = highest_peaks(t_, weighted, range, count);

  std::vector<Maximum> tops;
  const double step = 1 / (periodogram_oversampling * span_);
  for (const PeriodogramPeak& peak : peaks) {
    if (peak.power < least_share_of_power * peaks.front().power) break;
    tops.push_back(golden_section(
        {std::max(range.low, peak.frequency - step), std::min(range.high, peak.frequency + step)},
        12, [&](double frequency) { return solve(frequency, quiet_jitter_).log_like; }));
  }
  std::ranges::sort(tops, std::greater(), &Maximum::value);
  tops.resize(std::min(tops.size(), finalists));
  SinePeak best;
  for (const Maximum& top : tops) {
    if (const double value = log_like(top.place); value > best.log_like) best = {top.place, value};
  }
  return best;
}

void SineFit::subtract(double frequency) {
  const Eigen::Vector3d coefficients = solve(frequency, quiet_jitter_).coefficients;
  for (std::size_t i = 0; i < t_.size(); ++i)
    y_[i] -= coefficients.dot(terms_at(frequency * t_[i]));
}

}  // namespace tercet
