#include <algorithm>
#include <cmath>

#include "host/stats/transport/nodes.hpp"

namespace tercet {
namespace {

constexpr double least_tail_gain = 0.004;

// Matches the quantiles at 15 normal scores, by least squares in units of the score.
MapNode johnson_curve(ArrayXd values) {
  std::sort(values.begin(), values.end());
  const ArrayXd scores = ArrayXd::LinSpaced(15, -2.6, 2.6);
  const ArrayXd levels = scores.unaryExpr([](double z) { return normal_cdf(z); });
  const ArrayXd quantiles = levels.unaryExpr(
      [&](double level) { return values[static_cast<Index>(level * values.size())]; });
  // The inverse variances of the scores that the quantiles imply.
  const ArrayXd precisions = (-scores.square()).exp() / (levels * (1 - levels));
  MapNode best;
  double least = infinity();
  for (const double weight : {0.08, 0.14, 0.2, 0.27, 0.35, 0.45, 0.56, 0.7, 0.87, 1.1, 1.4}) {
    const ArrayXd growth = (weight * scores).exp();
    for (const double skew : {-2.0, -1.2, -0.7, -0.4, -0.2, 0.0, 0.2, 0.4, 0.7, 1.2, 2.0}) {
      const ArrayXd rising = std::exp(skew) * growth;
      const ArrayXd wave = 0.5 * (rising - 1 / rising);
      const ArrayXd weights = precisions / (1 + wave.square());
      const double mean_wave = (weights * wave).sum() / weights.sum();
      const double mean = (weights * quantiles).sum() / weights.sum();
      const double gain = (weights * (wave - mean_wave) * (quantiles - mean)).sum() /
                          (weights * (wave - mean_wave).square()).sum();
      const double shift = mean - gain * mean_wave;
      const double miss =
          (weights * (quantiles - shift - gain * wave).square()).sum() / std::pow(gain * weight, 2);
      if (!(miss < least && gain > 0)) continue;
      least = miss;
      best = {.shift = shift, .gain = gain, .weight = weight, .skew = skew};
    }
  }
  return best;
}

}  // namespace

bool fit_tails(MatrixXd& residuals, Index train, std::vector<MapNode>& nodes) {
  const Index held_out = residuals.rows() - train;
  bool has_any = false;
  for (int i = 0; i < residuals.cols(); ++i) {
    const ArrayXd values = residuals.col(i);
    // What the first terms of an Edgeworth series would gain.
    const double skewness = values.head(train).cube().mean();
    const double kurtosis = std::max(0.0, values.head(train).square().square().mean() - 3);
    if (skewness * skewness / 12 + kurtosis * kurtosis / 48 < least_tail_gain) continue;
    MapNode curve = johnson_curve(values.head(train));
    if (curve.weight == 0) continue;
    const ArrayXd wave = (values - curve.shift) / curve.gain;
    const ArrayXd cosine = (1 + wave.square()).sqrt();
    const ArrayXd normal = (wave.sign() * (wave.abs() + cosine).log() - curve.skew) / curve.weight;
    const ArrayXd gains =
        0.5 * (values.square() - normal.square()) - (curve.gain * curve.weight * cosine).log();
    if (!(gains.tail(held_out).mean() > least_tail_gain)) continue;
    has_any = true;
    residuals.col(i) = normal;
    auto node = std::ranges::find(nodes, i, &MapNode::index);
    if (node == nodes.end()) node = nodes.insert(nodes.begin(), {i});
    node->shift += curve.shift;
    node->gain = curve.gain;
    node->weight = curve.weight;
    node->skew = curve.skew;
  }
  return has_any;
}

}  // namespace tercet
