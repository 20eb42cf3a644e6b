#include "host/samplers/frugal/climber.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace tercet::frugal {
namespace {

constexpr double wanted_success = 2.0 / 11;

double dot(const double* a, const double* b, int dim) {
  return std::inner_product(a, a + dim, b, 0.0);
}

}  // namespace

Climber::Climber(std::vector<double> start, double height, std::span<const double> step)
    : place_(std::move(start)),
      factor_(place_.size() * place_.size()),
      normal_(place_.size()),
      trial_(place_.size()),
      path_(place_.size()),
      height_(height),
      stretch_start_(height),
      success_rate_(wanted_success) {
  for (int i = 0; i < dim(); ++i) factor_[i * dim() + i] = step[i];
}

std::span<const double> Climber::propose(Random random) {
  random.fill_normal(normal_.data(), dim());
  for (int i = 0; i < dim(); ++i)
    trial_[i] = place_[i] + scale_ * dot(&factor_[i * dim()], normal_.data(), dim());
  return trial_;
}

void Climber::tell(double height) {
  const bool success = height > height_;
  if (!success) curvatures_.push_back(2 * (height_ - height) / (dim() * scale_ * scale_));
  success_rate_ += ((success ? 1 : 0) - success_rate_) / 12;
  scale_ *= std::exp((success_rate_ - wanted_success) / ((1 - wanted_success) * (1 + dim() / 2.0)));
  if (!success) return;
  place_ = trial_;
  height_ = height;
  if (success_rate_ < 0.44) stretch_along_path();
}

void Climber::stretch_along_path() {
  const double forgetting = 2.0 / (dim() + 2);
  const double learning = 2.0 / (dim() * dim() + 6);
  for (int i = 0; i < dim(); ++i)
    path_[i] = (1 - forgetting) * path_[i] + std::sqrt(forgetting * (2 - forgetting)) * normal_[i];
  const double length2 = dot(path_.data(), path_.data(), dim());
  const double kept = std::sqrt(1 - learning);
  const double gain = kept * (std::sqrt(1 + learning * length2 / (1 - learning)) - 1) / length2;
  for (int i = 0; i < dim(); ++i) {
    double* row = &factor_[i * dim()];
    const double along = dot(row, path_.data(), dim());
    for (int j = 0; j < dim(); ++j) row[j] = kept * row[j] + gain * along * path_[j];
  }
}

bool Climber::end_stretch() {
  const auto middle = curvatures_.begin() + std::ssize(curvatures_) / 2;
  std::ranges::nth_element(curvatures_, middle);
  curvature_ = curvatures_.empty() ? 0 : *middle;
  curvatures_.clear();
  const double typical_loss = 0.5 * curvature_ * dim() * scale_ * scale_;
  const bool is_quiet =
      height_ - std::exchange(stretch_start_, height_) < 0.03 && typical_loss < 0.5;
  return std::exchange(was_quiet_, is_quiet) && is_quiet;
}

Bump Climber::bump() const {
  Bump bump = {1, place_, {}};
  double widest = 0;
  for (int i = 0; i < dim(); ++i) {
    for (int j = 0; j < dim(); ++j)
      bump.covariance.push_back(dot(&factor_[i * dim()], &factor_[j * dim()], dim()));
    widest = std::max(widest, bump.covariance[i * dim() + i]);
  }
  // No wider than the prior; at a cliff, as wide as the steps.
  const double variance = std::isfinite(curvature_) ? 1 / std::max(curvature_, widest)
                                                    : std::min(scale_ * scale_, 1 / widest);
  for (double& entry : bump.covariance) entry *= variance;
  return bump;
}

}  // namespace tercet::frugal
