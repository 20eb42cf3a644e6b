#include <algorithm>
#include <cmath>

#include "host/stats/particles.hpp"
#include "host/stats/transport/nodes.hpp"

namespace tercet {
namespace {

// Nearer to a bound, in widths, too much of a normal would lie beyond it.
constexpr double least_margin = 3.5;

// The t of kernels/transport.hpp.
ArrayXd offsets_from(double center, double b, const ArrayXd& x) {
  if (b < 0) return x - center;
  const ArrayXd growth = (x - center).min(300.0).expm1();
  return growth / (1 + b * growth);
}

// All coordinates share the weights, so that the centre lies on any thin ridge.
Standardized standardize_with(const Prior* priors, const MatrixXd& points, const ArrayXd& weights) {
  const Index train = weights.size();
  Standardized all = {{}, points, 0};
  for (Index i = 0; i < points.cols(); ++i) {
    const ArrayXd x = points.col(i);
    const auto mean_of = [&](const ArrayXd& values) {
      return (weights * values.head(train)).sum();
    };
    double center = x[0] + mean_of(x - x[0]);
    double b = priors == nullptr ? -1 : warp_at(priors[i], center);
    if (b >= 0) {
      const ArrayXd t = offsets_from(center, b, x);
      const double reach = least_margin * winsorized(t.head(train)).width;
      const double mean = mean_of(t);
      if (b * (mean + reach) < 1 && (1 - b) * (mean - reach) > -1) {
        center += std::log1p(mean / (1 - b * mean));
        b = warp_at(priors[i], center);
      } else {
        b = -1;
      }
    }
    const ArrayXd t = offsets_from(center, b, x);
    const double width = std::max(winsorized(t.head(train)).width, 1e-15 * std::abs(center));
    all.z.col(i) = (t / width).min(1e30).max(-1e30);
    all.score -= std::log(width);
    if (b >= 0) all.score += mean_of(((1 + (1 - b) * t) * (1 - b * t)).max(1e-300).log());
    all.shape.center.push_back(center);
    all.shape.width.push_back(width);
    all.shape.warps.push_back(b);
  }
  return all;
}

double normal_score(const Standardized& fit, const ArrayXd& weights) {
  const MatrixXd weighted = fit.z.topRows(weights.size()).array().colwise() * weights.sqrt();
  MatrixXd scatter = weighted.transpose() * weighted;
  scatter.diagonal().array() += 1e-13;
  return fit.score - scatter.llt().matrixLLT().diagonal().array().log().sum();
}

}  // namespace

double warp_at(const Prior& prior, double center) {
  if (prior.periodic || !(prior.has_low() || prior.has_high())) return -1;
  return prior.has_low() && prior.has_high() ? 1 / (1 + std::exp(-center)) : 0;
}

Spread winsorized(const ArrayXd& values) {
  std::vector<double> some;
  for (Index k = 0; k < values.size(); k += 1 + values.size() / 512) some.push_back(values[k]);
  const double middle = quantile_of(some, 0.5);
  const double reach = 4 * (quantile_of(some, 0.84) - quantile_of(some, 0.16)) / 2;
  const ArrayXd offsets =
      reach > 0 ? ArrayXd((values - middle).min(reach).max(-reach)) : values - middle;
  const double mean = offsets.mean();
  const double sd = std::sqrt((offsets - mean).square().mean());
  return {middle + mean, std::max(sd, 1e-15 * std::abs(middle) + 1e-150)};
}

std::vector<Standardized> standardize(const Prior* priors, const MatrixXd& points, Index train) {
  constexpr Index most_warped_parameters = 200;
  ArrayXd farthest = ArrayXd::Constant(train, 4);
  for (Index i = 0; i < points.cols(); ++i) {
    const ArrayXd x = points.col(i).head(train);
    const Spread spread = winsorized(x);
    farthest = farthest.max(((x - spread.center) / spread.width).abs());
  }
  ArrayXd weights = farthest.min(1e100).square().inverse();
  weights /= weights.sum();
  std::vector<Standardized> both = {standardize_with(nullptr, points, weights)};
  if (priors == nullptr || points.cols() > most_warped_parameters) return both;
  Standardized warped = standardize_with(priors, points, weights);
  if (warped.shape.warps == both[0].shape.warps) return both;
  const bool is_better = normal_score(warped, weights) > normal_score(both[0], weights) + 0.005;
  both.insert(is_better ? both.begin() : both.end(), std::move(warped));
  return both;
}

}  // namespace tercet
