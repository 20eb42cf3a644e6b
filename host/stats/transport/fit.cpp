#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "host/stats/transport/nodes.hpp"

namespace tercet {
namespace {

// The nearest rising sequence, by pooling adjacent violators.
ArrayXd isotonic(const ArrayXd& values) {
  std::vector<std::pair<double, Index>> pools;  // Sums and sizes.
  for (const double value : values) {
    pools.emplace_back(value, 1);
    for (auto last = pools.end() - 1;
         last != pools.begin() && last[-1].first * last->second > last->first * last[-1].second;
         --last) {
      last[-1].first += last->first;
      last[-1].second += last->second;
      pools.pop_back();
    }
  }
  ArrayXd rising(values.size());
  for (Index first = 0; const auto& [sum, size] : pools)
    rising.segment(std::exchange(first, first + size), size) = sum / size;
  return rising;
}

// The directions come from the fitted rows and their variances from the others, since a sample
// exaggerates the spread of its own eigenvalues (Lam 2016). Returns each row's squared radius.
ArrayXd fit_axes(const MatrixXd& residuals, const ArrayXd& weights, Index train, MapShape& shape) {
  const auto dim = static_cast<int>(residuals.cols());
  const Index held_out = residuals.rows() - train;
  const MatrixXd weighted = residuals.array().colwise() * weights.sqrt();
  const MatrixXd scatter = weighted.topRows(train).transpose() * weighted.topRows(train);
  const Spectrum spectrum = spectrum_of(values_of(scatter), dim);
  const auto axes = MatrixXd::Map(spectrum.axes.data(), dim, dim);
  const MatrixXd along = weighted.bottomRows(held_out) * axes;
  const ArrayXd variances = isotonic(along.colwise().squaredNorm() / held_out).max(1e-28);
  // An axis costs time at every step, so among many it must differ more from the usual.
  const double usual = variances[dim / 2];
  const double least_log_ratio = dim > 16 ? 0.15 : 0.03;
  std::vector<Index> kept;
  shape.gains.clear();
  for (Index k = 0; k < dim; ++k) {
    if (std::abs(std::log(variances[k] / usual)) < least_log_ratio) continue;
    kept.push_back(k);
    shape.gains.push_back(std::sqrt(variances[k] / usual) - 1);
  }
  const MatrixXd chosen = axes(Eigen::all, kept);
  shape.axes.assign(chosen.data(), chosen.data() + chosen.size());
  const VectorXd excess = usual / variances(kept) - 1;
  const MatrixXd squares = (residuals * chosen).array().square();
  return (residuals.rowwise().squaredNorm() + squares.lazyProduct(excess)).cwiseMax(1e-300);
}

// The degrees of freedom and the scale, by maximum likelihood.
void fit_radii(const ArrayXd& squares, double dim, MapShape& shape) {
  constexpr double least_gain = 0.005;
  shape.freedom = infinity();
  shape.scale = std::sqrt(squares.mean() / dim);
  double best =
      least_gain + log_peak_density(infinity(), dim) - dim * (std::log(shape.scale) + 0.5);
  double variance = squares.mean() / dim;
  for (const double freedom : {400.0, 150.0, 60.0, 30.0, 16.0, 10.0, 6.0, 4.0, 3.0, 2.0, 1.4}) {
    for (int step = 0; step < 8; ++step) {
      const ArrayXd weights = 1 / (freedom + squares / variance);
      variance = (weights * squares).sum() / weights.sum() / dim;
    }
    const double score = log_peak_density(freedom, dim) - 0.5 * dim * std::log(variance) -
                         0.5 * (freedom + dim) * (1 + squares / (variance * freedom)).log().mean();
    if (!(score > best)) continue;
    best = score;
    shape.freedom = freedom;
    shape.scale = std::sqrt(variance);
  }
}

// Heavy tails take two more steps of expectation-maximisation for a Student-t.
TransportMap with_linear_part(MapShape& shape, const MatrixXd& residuals, Index train) {
  const auto dim = static_cast<double>(residuals.cols());
  ArrayXd weights = ArrayXd::Ones(residuals.rows());
  for (int pass = 0; pass < 3 && (pass == 0 || shape.freedom < 15); ++pass) {
    const ArrayXd squares = fit_axes(residuals, weights, train, shape);
    fit_radii(squares.tail(residuals.rows() - train), dim, shape);
    weights = (shape.freedom + dim) / (shape.freedom + squares / (shape.scale * shape.scale));
  }
  return TransportMap(shape);
}

}  // namespace

Spectrum spectrum_of(std::span<const double> matrix, int dim) {
  const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(MatrixXd::Map(matrix.data(), dim, dim));
  const std::span<const double> axes = values_of(solver.eigenvectors());
  return {{solver.eigenvalues().begin(), solver.eigenvalues().end()}, {axes.begin(), axes.end()}};
}

FittedMap fit_map(const Prior* priors, std::span<const double> points, int dim,
                  const TransportMap* earlier, bool tries_frame) {
  constexpr int most_framed_parameters = 128;
  const Index train = 3 * (std::ssize(points) / dim) / 4;
  const auto score_of = [held_out = points.subspan(train * dim)](const TransportMap& map) {
    const std::vector<double> values = map.log_densities(nullptr, held_out);
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  };
  std::vector<Standardized> charts = standardize(priors, as_rows(points, dim), train);
  TransportMap best(charts[0].shape);
  double best_score = score_of(best);
  const auto consider = [&](MapShape& shape, const MatrixXd& residuals) {
    TransportMap map = with_linear_part(shape, residuals, train);
    const double score = score_of(map);
    if (!(score > best_score)) return;
    best = std::move(map);
    best_score = score;
  };
  const auto consider_nodes = [&](MapShape& shape, MatrixXd& residuals) {
    if (!shape.nodes.empty()) consider(shape, residuals);
    if (fit_tails(residuals, train, shape.nodes)) consider(shape, residuals);
  };
  for (auto& [linear, z, score] : charts) {
    consider(linear, z);
    if (tries_frame && dim > 1 && dim <= most_framed_parameters) {
      MapShape framed = linear;
      MatrixXd residuals = z;
      if (fit_frame(residuals, train, framed)) consider_nodes(framed, residuals);
    }
    linear.nodes = fit_links(z, train);
    // A bend is skewed, so a logit may make it more normal and yet harder to follow.
    const bool tries_warps = !linear.nodes.empty() && std::ranges::max(linear.warps) < 0;
    consider_nodes(linear, z);
    if (!tries_warps) break;
  }
  return {std::move(best), earlier != nullptr ? best_score - score_of(*earlier) : infinity()};
}

}  // namespace tercet
