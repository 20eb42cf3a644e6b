#include "host/diagnostics/normal_scores.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>

namespace tercet::diagnostics {
namespace {

// The normal quantile function for probabilities that arrive in order: a Taylor series about an
// anchor, which moves only a thousand times or so over a whole sweep.
class QuantileSweep {
 public:
  QuantileSweep() { anchor_at(0); }

  double operator()(double probability) {
    double h = newton_step(probability);
    while (std::abs(h) > series_reach) {
      anchor_at(z_ + std::clamp(h, -longest_step, longest_step));
      h = newton_step(probability);
    }
    return z_ + h * (1 + h * (terms_[0] + h * (terms_[1] + h * (terms_[2] + h * terms_[3]))));
  }

 private:
  static constexpr double series_reach = 0.01;  // The error is below 1e-9 out to z = 5.5.
  static constexpr double longest_step = 0.25;

  double newton_step(double probability) const { return (probability - probability_) * slope_; }

  // The terms follow from differentiating dz/dp = 1 / phi(z).
  void anchor_at(double z) {
    const double z2 = z * z;
    z_ = z;
    probability_ = std::erfc(-z / std::numbers::sqrt2) / 2;
    slope_ = std::sqrt(2 * std::numbers::pi) * std::exp(z2 / 2);
    terms_ = {z / 2, (1 + 2 * z2) / 6, z * (7 + 6 * z2) / 24, (7 + z2 * (46 + 24 * z2)) / 120};
  }

  double z_ = 0;
  double probability_ = 0;
  double slope_ = 0;
  std::array<double, 4> terms_{};
};

}  // namespace

void write_normal_scores(const Sorted& sorted, std::span<double> scores) {
  const std::size_t count = sorted.values.size();
  const double per_rank = 1 / (static_cast<double>(count) + 0.25);
  QuantileSweep quantile;
  for (std::size_t first = 0, end = 0; first < count; first = end) {
    end = first + 1;
    while (end < count && sorted.values[end] == sorted.values[first]) ++end;
    const double rank = static_cast<double>(first + 1 + end) / 2;
    const double score = quantile((rank - 0.375) * per_rank);
    for (std::size_t i = first; i < end; ++i) scores[sorted.origins[i]] = score;
  }
}

}  // namespace tercet::diagnostics
