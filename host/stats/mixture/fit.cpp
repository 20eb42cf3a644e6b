#include <algorithm>
#include <cmath>

#include "host/stats/mixture/algebra.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr double lightest_fitted_share = 1e-7;
// A component's earlier covariance counts as this many points, so that it cannot collapse on a few.
constexpr double prior_points = 2;

struct WeightedRows {
  MatrixXd points;
  ArrayXd weights;  // They sum to 1.
};

// Without the points of less than `least` times the largest weight.
WeightedRows heavy_rows(const MatrixXd& points, const ArrayXd& weights, double least) {
  const double threshold = least * weights.maxCoeff();
  std::vector<Index> kept;
  for (Index k = 0; k < weights.size(); ++k) {
    if (weights[k] > threshold) kept.push_back(k);
  }
  return {points(kept, Eigen::all), weights(kept) / weights(kept).sum()};
}

Responsibilities expectation(const Components& components, const WeightedRows& sample) {
  return Responsibilities(log_terms(components, sample.points, infinity()));
}

// To save time, light points are dropped by Russian roulette, and the survivors carry their weight.
// Each component keeps about 8 (150 + d (d + 3)) points of its own, however light it is.
WeightedRows thinned(const Components& components, const WeightedRows& sample) {
  const auto dim = static_cast<double>(sample.points.cols());
  ArrayXXd parts = expectation(components, sample).parts.colwise() * sample.weights;
  parts.rowwise() /= parts.colwise().sum().eval();
  const ArrayXd chances = (8 * (150 + dim * (dim + 3)) * parts.rowwise().maxCoeff()).min(1.0);
  ArrayXd weights = ArrayXd::Zero(chances.size());
  double due = 0.5;
  for (Index k = 0; k < chances.size(); ++k) {
    if ((due += chances[k]) < 1) continue;
    due -= 1;
    weights[k] = sample.weights[k] / chances[k];
  }
  return heavy_rows(sample.points, weights, 0);
}

// Steps of expectation-maximisation. Components that end with next to no weight are dropped.
Components maximized(const Components& start, const WeightedRows& sample, int steps) {
  Components components = start;
  for (int step = 0; step < steps; ++step) {
    const ArrayXXd parts = expectation(components, sample).parts;
    for (Index k = 0; k < parts.cols(); ++k) {
      const double share = (sample.weights * parts.col(k)).sum();
      const VectorXd weights = sample.weights * parts.col(k) / share;
      const double trust = 1 / (1 + prior_points * weights.squaredNorm());
      const VectorXd center = sample.points.transpose().lazyProduct(weights);
      const MatrixXd offsets = (sample.points.rowwise() - center.transpose()).array().colwise() *
                               weights.array().sqrt().eval();
      const MatrixXd covariance =
          trust * offsets.transpose().lazyProduct(offsets) + (1 - trust) * covariance_of(start[k]);
      components[k] = component_of(share, values_of(center), values_of(covariance));
    }
  }
  std::erase_if(components,
                [](const Cluster& each) { return !(each.share > lightest_fitted_share); });
  return components.empty() ? start : components;
}

// The log likelihood that two components gain over one, in units of Akaike's penalty for a
// component, which is its number of parameters.
double akaike_gain(const Components& two, const Cluster& one, const WeightedRows& sample) {
  const auto dim = static_cast<double>(sample.points.cols());
  const ArrayXd gains = expectation(two, sample).log_density - std::log(merged(two).share) -
                        expectation({one}, sample).log_density + std::log(one.share);
  return (sample.weights * gains).sum() / sample.weights.square().sum() / (1 + dim * (dim + 3) / 2);
}

// Two starts are tried: either side of the clearest cut through the component's own points, and the
// component with a small copy of it at the heaviest point.
Components split_if_better(const Cluster& component, const WeightedRows& own) {
  const auto dim = static_cast<int>(own.points.cols());
  const RowMatrix resampled =
      own.points(resample(values_of(own.weights), 200 * dim + 200, 0.5), Eigen::all);
  const VectorXd heaviest =
      own.points.row(std::ranges::max_element(own.weights) - own.weights.begin());
  const Components with_copy = {
      moved_copy(component, component.center, 1, 0.9),
      moved_copy(component, values_of(heaviest), std::pow(0.05, 1.0 / (dim + 1)), 0.1)};
  Components best = {component};
  double most = 1.5;  // Above 1, since the best of several tries overstates its gain.
  for (const Components& start : {cut_into_pieces(values_of(resampled), dim, 1), with_copy}) {
    if (start.size() != 2) continue;
    Components two = maximized(start, own, 10);
    const double gain = akaike_gain(two, component, own);
    if (!(gain > most)) continue;
    most = gain;
    for (Cluster& part : two) part.share *= component.share;
    best = std::move(two);
  }
  return best;
}

// Each component either merges with the one that it overlaps most, splits, or stays.
Components regrouped(const Components& components, const WeightedRows& sample) {
  const ArrayXXd parts = expectation(components, sample).parts;
  const auto points_of = [&](const ArrayXd& part) {
    return heavy_rows(sample.points, sample.weights * part, 1e-4);
  };
  std::vector<bool> is_merged(components.size());
  Components result;
  for (Index k = 0; k < parts.cols(); ++k) {
    if (is_merged[k]) continue;
    Index partner = -1;
    double most_overlap = 0.05;
    for (Index j = k + 1; j < parts.cols(); ++j) {
      const double overlap = (sample.weights * parts.col(k) * parts.col(j)).sum() /
                             std::min(components[k].share, components[j].share);
      if (is_merged[j] || overlap < most_overlap) continue;
      most_overlap = overlap;
      partner = j;
    }
    if (partner >= 0) {
      const Components two = {components[k], components[partner]};
      if (akaike_gain(two, merged(two), points_of(parts.col(k) + parts.col(partner))) < 0.7) {
        is_merged[partner] = true;
        result.push_back(merged(two));
        continue;
      }
    }
    const bool has_room = result.size() + components.size() - k < most_fitted_shapes;
    std::ranges::move(has_room ? split_if_better(components[k], points_of(parts.col(k)))
                               : Components{components[k]},
                      std::back_inserter(result));
  }
  return result;
}

}  // namespace

void fit_shares(StudentMixture& mixture, std::span<const double> points) {
  const ArrayXd shares =
      Responsibilities(log_terms(mixture, as_rows(points, mixture.dim))).parts.colwise().mean();
  // A tenth of the old share stays, so that the noise of one sample cannot remove a component.
  Index k = 0;
  for (Cluster& each : mixture.components) each.share = 0.1 * each.share + shares[k++];
  mixture.prior_share = shares[k];
}

Components fit_shapes(const Components& start, std::span<const double> points,
                      std::span<const double> weights) {
  const Index count = std::ssize(weights);
  const WeightedRows sample = thinned(start, heavy_rows(as_rows(points, std::ssize(points) / count),
                                                        ArrayXd::Map(weights.data(), count), 1e-8));
  const auto improved = [&](const Components& components) {
    return maximized(components, sample, components.size() > 1 ? 4 : 1);
  };
  return improved(regrouped(improved(start), sample));
}

}  // namespace tercet
