// Fits the transport map of kernels/curve.hpp to warm-up draws.
#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/samplers/hamiltonian/metric.hpp"
#include "kernels/curve.hpp"

namespace tercet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// A term is added if it explains this share of the residual variance. Each costs time at every
// step.
constexpr double least_gain = 0.02;
constexpr int most_added_terms = 8;
constexpr int scoring_rounds = 3;
// A quadratic map that is wrong is very wrong beyond the draws, so it must cut the misfit of the
// maps with linear tails to this share.
constexpr double most_misfit_of_squares = 0.6;

// Products of two features, at each draw.
struct CandidateTerms {
  std::vector<std::pair<int, int>> pairs;
  MatrixXd values;
};

// The power of z that a feature follows in the tails.
int growth(int feature) { return feature % 2; }

// Terms that grow no faster than the power `degree`. The constant comes first, and then any linear
// ones.
CandidateTerms candidate_terms(const MatrixXd& features, int axis, int degree) {
  CandidateTerms terms = {{{0, 0}}, {}};
  for (int k = 0; k < axis && degree > 0; ++k) terms.pairs.emplace_back(0, plain_feature(k));
  for (int b = 1; b < plain_feature(axis); ++b) {
    for (int a = growth(b); a <= b; ++a) {
      if (growth(a) + growth(b) <= degree) terms.pairs.emplace_back(a, b);
    }
  }
  terms.values.resize(features.rows(), std::ssize(terms.pairs));
  for (int column = 0; const auto& [a, b] : terms.pairs)
    terms.values.col(column++) = features.col(a).cwiseProduct(features.col(b));
  return terms;
}

// Weighted least squares on the first `forced` terms, and on others by forward selection.
VectorXd select_terms(const CandidateTerms& terms, const ArrayXd& response,
                      const ArrayXd& root_weights, int forced) {
  const Eigen::Index count = terms.values.cols();
  MatrixXd both(response.size(), count + 1);
  both << terms.values, response.matrix();
  both.array().colwise() *= root_weights;
  // Columns of the Cholesky factor of both' both, for the chosen terms alone.
  MatrixXd pivots(count + 1, 0);
  std::vector<Eigen::Index> chosen;
  // With the chosen terms projected out: each column's square, and its product with the response.
  ArrayXd squares = both.colwise().squaredNorm();
  ArrayXd products = both.transpose() * both.col(count);
  const ArrayXd negligible = 1e-6 * squares;
  const auto choose = [&](Eigen::Index column) {
    const ArrayXd pivot =
        (both.transpose() * both.col(column) - pivots * pivots.row(column).transpose()) /
        std::sqrt(squares(column));
    squares -= pivot.square();
    products -= pivot(count) * pivot;
    chosen.push_back(column);
    pivots.conservativeResize(Eigen::NoChange, pivots.cols() + 1);
    pivots.rightCols(1) = pivot;
  };
  for (int column = 0; column < forced; ++column) choose(column);
  for (int added = 0; added < most_added_terms; ++added) {
    const ArrayXd gains = (squares > negligible).select(products.square() / squares, 0);
    Eigen::Index best = 0;
    if (!(gains.head(count).maxCoeff(&best) > least_gain * squares(count))) break;
    choose(best);
  }
  const MatrixXd factor = pivots(chosen, Eigen::all).transpose();
  const VectorXd solution =
      factor.triangularView<Eigen::Upper>().solve(pivots.row(count).transpose());
  VectorXd coefficients = VectorXd::Zero(count);
  coefficients(chosen) = solution;
  return coefficients;
}

// z has a column for each axis.
MatrixXd features_of(const MatrixXd& z) {
  const auto dim = static_cast<int>(z.cols());
  MatrixXd features = MatrixXd::Ones(z.rows(), plain_feature(dim));
  for (int k = 0; k < dim; ++k) {
    features.col(plain_feature(k)) = z.col(k);
    features.col(level_feature(k)) = z.col(k).unaryExpr([](double x) { return x * leveling(x); });
  }
  return features;
}

// A normal regression of one z on those before, with Fisher scoring for the log of its scale.
// The log scale stands in an exponent, so it takes only terms that are bounded.
struct AxisFit {
  AxisFit(const MatrixXd& features, int axis, int degree)
      : mean_terms(candidate_terms(features, axis, degree)),
        scale_terms(candidate_terms(features, axis, 0)) {
    const ArrayXd z = features.col(plain_feature(axis));
    ArrayXd log_scale = ArrayXd::Zero(z.size());
    for (int round = 0; round < scoring_rounds && (round == 0 || !scale.isZero()); ++round) {
      const ArrayXd root_weights = (-log_scale).exp();
      mean = select_terms(mean_terms, z, root_weights, axis + 1);
      const ArrayXd squares = ((z - (mean_terms.values * mean).array()) * root_weights).square();
      log_scatter = log_scale.mean() + 0.5 * std::log(squares.mean());
      // The squared residuals are capped, since a few outliers would make the scoring overshoot.
      scale = select_terms(scale_terms, log_scale + 0.5 * (squares / squares.mean()).min(6.0),
                           ArrayXd::Ones(z.size()), 1);
      scale(0) = 0;  // balance_widths() sets the constant part of the scale.
      log_scale = scale_terms.values * scale;
    }
  }

  CandidateTerms mean_terms;
  CandidateTerms scale_terms;
  VectorXd mean;
  VectorXd scale;
  double log_scatter = 0;
};

// Orders the parameters from the last place to the first. Each place goes to the parameter for
// which a nonlinear regression on those that remain gains most over a linear one.
std::vector<int> order_by_dependence(const MatrixXd& z, const MatrixXd& correlation) {
  std::vector<int> order(z.cols());
  std::iota(order.begin(), order.end(), 0);
  for (auto last = static_cast<int>(z.cols()) - 1; last > 0; --last) {
    std::vector<int> rest(order.begin(), order.begin() + last + 1);
    double most_gain = -infinity();
    for (int turn = 0; turn <= last; ++turn) {
      const MatrixXd root = MatrixXd(correlation(rest, rest)).llt().matrixL();
      const double gain = std::log(root(last, last)) -
                          AxisFit(features_of(z(Eigen::all, rest)), last, 2).log_scatter;
      if (gain > most_gain) {
        most_gain = gain;
        std::ranges::copy(rest, order.begin());
      }
      std::rotate(rest.begin(), rest.begin() + 1, rest.end());
    }
  }
  return order;
}

void append_terms(const CandidateTerms& terms, const VectorXd& coefficients, int next_start,
                  std::vector<double>& curve) {
  for (int column = 0; const auto& [a, b] : terms.pairs) {
    if (const double c = coefficients(column++); c != 0)
      curve.insert(curve.end(), {1.0 * a, 1.0 * b, c});
  }
  curve[next_start] = static_cast<double>(curve.size());
}

// The columns of `axes` are one sd long.
struct Frame {
  MatrixXd axes;
  MatrixXd inverse;
};

// `offsets` has a column for each draw.
std::vector<double> fit_along(const Frame& frame, const VectorXd& center, const MatrixXd& offsets,
                              int degree) {
  const auto& [axes, inverse] = frame;
  const auto dim = static_cast<int>(center.size());
  const CurveLayout<int> layout = {dim};
  std::vector<double> curve(layout.terms(), 1.0);
  VectorXd::Map(curve.data(), dim) = center;
  MatrixXd::Map(&curve[layout.axes()], dim, dim) = axes.transpose();
  MatrixXd::Map(&curve[layout.inverse_axes()], dim, dim) = inverse.transpose();
  curve[layout.starts()] = layout.terms();
  const MatrixXd features = features_of((inverse * offsets).transpose());
  for (int k = 0; k < dim; ++k) {
    const AxisFit fit(features, k, degree);
    append_terms(fit.mean_terms, fit.mean, layout.starts() + 2 * k + 1, curve);
    append_terms(fit.scale_terms, fit.scale, layout.starts() + 2 * k + 2, curve);
  }
  return curve;
}

// Sets the widths from draws and gradients together, as for a diagonal metric. Returns a misfit:
// the sum of -1 - 1 / corr(y, gradient), whose terms are 0 for independent normals and otherwise
// more.
double balance_widths(const WindowView& window, std::vector<double>& numbers) {
  const int dim = window.dim;
  const i64 draws = window.draws();
  std::vector<double> work(std::size_t{Curve<int>::work_vectors} * dim);
  const Curve curve(numbers.data(), dim, work.data());
  MatrixXd y(dim, draws);
  MatrixXd slopes(dim, draws);
  for (i64 k = 0; k < draws; ++k) {
    curve.inverse(window.positions + k * dim, &y(0, k));
    curve.pull_back([&](int i) { return window.gradients[k * dim + i]; }, &slopes(0, k));
  }
  y.colwise() -= y.rowwise().mean().eval();
  const ArrayXd spread = y.rowwise().norm();
  const ArrayXd steepness = slopes.rowwise().norm();
  ArrayXd::Map(&numbers[CurveLayout<int>{dim}.widths()], dim) *= (spread / steepness).sqrt();
  return (spread * steepness / y.cwiseProduct(slopes).rowwise().sum().array().abs() - 1).sum();
}

// A ridge is a function of one axis and seldom of the other. So the parameters are tried as they
// come, reversed and in a fitted order, and the principal axes from the widest down.
std::vector<Frame> candidate_frames(const MatrixXd& offsets) {
  const MatrixXd covariance = offsets * offsets.transpose() / offsets.cols();
  const VectorXd sd = covariance.diagonal().cwiseSqrt();
  const MatrixXd standardize = sd.cwiseInverse().asDiagonal();
  const MatrixXd correlation = standardize * covariance * standardize;
  std::vector<Frame> frames;
  const auto add = [&](const MatrixXd& rotation, const VectorXd& lengths) {
    frames.push_back({sd.asDiagonal() * rotation * lengths.asDiagonal(),
                      lengths.cwiseInverse().asDiagonal() * rotation.transpose() * standardize});
  };
  const MatrixXd unturned = MatrixXd::Identity(sd.size(), sd.size());
  add(unturned, unturned.diagonal());
  add(unturned.rowwise().reverse(), unturned.diagonal());
  if (sd.size() > 2) {
    add(unturned(Eigen::all, order_by_dependence((standardize * offsets).transpose(), correlation)),
        unturned.diagonal());
  }
  const Eigen::SelfAdjointEigenSolver<MatrixXd> principal(correlation);
  add(principal.eigenvectors().rowwise().reverse(), principal.eigenvalues().reverse().cwiseSqrt());
  return frames;
}

}  // namespace

std::optional<Metric> curved_metric(const WindowView& whole) {
  // The fit is on the host, and more draws than these would change it little.
  constexpr int most_draws = 4096;
  const int dim = whole.dim;
  const int chains = std::clamp(most_draws / whole.iterations, 1, whole.chains);
  const i64 size = i64{chains} * whole.iterations * dim;
  const std::vector<double> positions = download(*whole.device, whole.positions, size);
  const std::vector<double> gradients = download(*whole.device, whole.gradients, size);
  const WindowView window = {positions.data(), gradients.data(), chains, whole.iterations, dim};
  const auto x = MatrixXd::Map(window.positions, dim, window.draws());
  const VectorXd center = x.rowwise().mean();
  const MatrixXd offsets = x.colwise() - center;
  std::optional<Metric> best;
  double least_misfit = infinity();
  const auto consider = [&](std::vector<double> curve, double most_share) {
    const double misfit = balance_widths(window, curve);
    if (!(misfit < most_share * least_misfit) || !is_curve(curve, dim)) return;
    least_misfit = misfit;
    best = {MetricKind::curved, std::move(curve)};
  };
  const std::vector<Frame> frames = candidate_frames(offsets);
  for (const Frame& frame : frames) consider(fit_along(frame, center, offsets, 1), 1);
  for (const Frame& frame : frames)
    consider(fit_along(frame, center, offsets, 2), most_misfit_of_squares);
  return best;
}

bool is_curve(std::span<const double> numbers, int dim) {
  const CurveLayout<int> layout = {dim};
  if (std::ssize(numbers) < layout.terms() ||
      !std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); })) {
    return false;
  }
  int at = layout.terms();
  for (int sum = 0; sum < 2 * dim; ++sum) {
    if (numbers[layout.starts() + sum] != at || !(numbers[layout.widths() + sum / 2] > 0))
      return false;
    for (; at < numbers[layout.starts() + sum + 1]; at += CurveLayout<int>::term_size) {
      if (at + CurveLayout<int>::term_size > std::ssize(numbers) || numbers[at] < 0 ||
          numbers[at] > numbers[at + 1] || numbers[at + 1] >= plain_feature(sum / 2)) {
        return false;
      }
    }
  }
  return at == std::ssize(numbers);
}

}  // namespace tercet
