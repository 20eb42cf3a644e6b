#include "host/samplers/frugal/local_search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tercet::frugal {
namespace {

constexpr double wanted_success = 2.0 / 11;

double dot(const double* a, const double* b, i64 dim) {
  return std::inner_product(a, a + dim, b, 0.0);
}

}  // namespace

double log_posterior(std::span<const double> score, double log_like) {
  const i64 dim = std::ssize(score);
  return log_like - 0.5 * dot(score.data(), score.data(), dim) - dim * half_log_two_pi;
}

LocalSearch::LocalSearch(const std::vector<double>& start, double log_like,
                         std::span<const double> step)
    : best(start),
      best_value(log_posterior(start, log_like)),
      dim_(static_cast<int>(start.size())),
      factor_(start.size() * dim_),
      normal_(dim_),
      evolution_path_(dim_),
      success_rate_(wanted_success) {
  for (int i = 0; i < dim_; ++i) factor_[i * dim_ + i] = step[i];
}

void LocalSearch::advance(CallLog& calls, std::span<LocalSearch> searches, u32& stream) {
  const int dim = calls.context.dim();
  std::vector<double> before(searches.size());
  std::ranges::transform(searches, before.begin(), &LocalSearch::best_value);
  for (int step = 0; step < 15 + 8 * dim; ++step, ++stream) {
    std::vector<double> trials;
    for (u32 k = 0; LocalSearch & each : searches) {
      double* normal = each.normal_.data();
      Random(calls.context.settings.seed, Purpose::walk, k++, stream).fill_normal(normal, dim);
      for (int i = 0; i < dim; ++i)
        trials.push_back(each.best[i] + each.scale_ * dot(&each.factor_[i * dim], normal, dim));
    }
    const std::vector<double> log_like = calls.evaluate(quantiles_of(trials));
    for (std::size_t k = 0; k < searches.size(); ++k)
      searches[k].tell(std::span(trials).subspan(k * dim, dim), log_like[k]);
  }
  for (std::size_t k = 0; k < searches.size(); ++k)
    searches[k].end_epoch(searches[k].best_value - before[k]);
}

void LocalSearch::tell(std::span<const double> trial, double log_like) {
  const double value = log_posterior(trial, log_like);
  const bool success = value > best_value;
  if (!success) curvatures_.push_back(2 * (best_value - value) / (dim_ * scale_ * scale_));
  success_rate_ += ((success ? 1 : 0) - success_rate_) / 12;
  scale_ *= std::exp((success_rate_ - wanted_success) / ((1 - wanted_success) * (1 + dim_ / 2.0)));
  if (!success) return;
  best.assign(trial.begin(), trial.end());
  trail.insert(trail.end(), trial.begin(), trial.end());
  trail_values.push_back(best_value = value);
  if (success_rate_ < 0.44) update_covariance();
}

void LocalSearch::update_covariance() {
  const double forgetting = 2.0 / (dim_ + 2);
  const double learning = 2.0 / (dim_ * dim_ + 6);
  double* path = evolution_path_.data();
  for (int i = 0; i < dim_; ++i)
    path[i] = (1 - forgetting) * path[i] + std::sqrt(forgetting * (2 - forgetting)) * normal_[i];
  const double length2 = dot(path, path, dim_);
  const double kept = std::sqrt(1 - learning);
  const double gain = kept * (std::sqrt(1 + learning * length2 / (1 - learning)) - 1) / length2;
  for (int i = 0; i < dim_; ++i) {
    double* row = &factor_[i * dim_];
    const double along = dot(row, path, dim_);
    for (int j = 0; j < dim_; ++j) row[j] = kept * row[j] + gain * along * path[j];
  }
}

void LocalSearch::end_epoch(double gain) {
  const auto middle = curvatures_.begin() + std::ssize(curvatures_) / 2;
  std::ranges::nth_element(curvatures_, middle);
  curvature_ = curvatures_.empty() ? 0 : *middle;
  curvatures_.clear();
  const double typical_loss = 0.5 * curvature_ * dim_ * scale_ * scale_;
  quiet_epochs_ = gain < 0.03 && typical_loss < 0.5 ? quiet_epochs_ + 1 : 0;
  ++epochs_;
}

Cluster LocalSearch::normal_fit(double log_z) const {
  std::vector<double> covariance;
  double widest = 0;
  for (int i = 0; i < dim_; ++i) {
    for (int j = 0; j < dim_; ++j)
      covariance.push_back(dot(&factor_[i * dim_], &factor_[j * dim_], dim_));
    widest = std::max(widest, covariance[i * dim_ + i]);
  }
  // The fit is no wider than the prior. Beside a region of -inf it is as wide as the steps.
  const double variance = std::isfinite(curvature_) ? 1 / std::max(curvature_, widest)
                                                    : std::min(scale_ * scale_, 1 / widest);
  for (double& entry : covariance) entry *= variance;
  Cluster fit = component_of(1, best, covariance);
  const double log_mass = best_value + fit.log_determinant() + dim_ * half_log_two_pi;
  fit.share = std::exp(std::min(log_mass - log_z, 0.0));
  return fit;
}

}  // namespace tercet::frugal
