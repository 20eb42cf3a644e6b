#include "host/samplers/nuts/curved_metric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/curve.hpp"

namespace tercet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// The fall in deviance that earns a term its place. Neighbouring draws are alike, so it is high.
constexpr double least_term_gain = 16;
constexpr int most_chosen_terms = 8;
constexpr int scoring_rounds = 3;

// Products of two features, at each draw.
struct CandidateTerms {
  std::vector<std::pair<int, int>> pairs;
  MatrixXd values;
};

bool is_plain(int feature) { return feature % 2 == 1; }

// The constant comes first, and then the linear terms. A flare stands in an exponent, so it has no
// other terms that grow without bound.
CandidateTerms candidate_terms(const MatrixXd& features, int axis, bool for_flare) {
  CandidateTerms terms = {{{0, 0}}, {}};
  for (int k = 0; k < axis; ++k) terms.pairs.emplace_back(0, plain_feature(k));
  for (int b = 1; b < plain_feature(axis); ++b) {
    for (int a = 0; a <= b; ++a) {
      if (!(is_plain(a) || is_plain(b)) || (a > 0 && !for_flare)) terms.pairs.emplace_back(a, b);
    }
  }
  terms.values.resize(features.rows(), std::ssize(terms.pairs));
  for (int column = 0; const auto& [a, b] : terms.pairs)
    terms.values.col(column++) = features.col(a).cwiseProduct(features.col(b));
  return terms;
}

// Weighted least squares on the first `forced` columns, and on others by forward selection.
VectorXd select_terms(const MatrixXd& columns, const ArrayXd& response, const ArrayXd& root_weights,
                      int forced) {
  const Eigen::Index count = columns.cols();
  MatrixXd both(columns.rows(), count + 1);
  both << columns, response.matrix();
  both.array().colwise() *= root_weights;
  const MatrixXd gram = both.transpose() * both;
  MatrixXd left = gram;  // With the chosen columns projected out.
  std::vector<Eigen::Index> chosen;
  for (Eigen::Index best = 0; std::ssize(chosen) < forced + most_chosen_terms; ++best) {
    if (std::ssize(chosen) >= forced) {
      const ArrayXd norms = left.diagonal().head(count);
      const ArrayXd gains = (norms > 1e-6 * gram.diagonal().head(count).array())
                                .select(left.col(count).head(count).array().square() / norms, 0);
      if (!(gains.maxCoeff(&best) * both.rows() > least_term_gain * left(count, count))) break;
    }
    chosen.push_back(best);
    const VectorXd pivot = left.col(best) / std::sqrt(left(best, best));
    left -= pivot * pivot.transpose();
  }
  const MatrixXd system = gram(chosen, chosen);
  const VectorXd solution = system.llt().solve(VectorXd(gram.col(count)(chosen)));
  VectorXd coefficients = VectorXd::Zero(count);
  coefficients(chosen) = solution;
  return coefficients;
}

struct FittedCurve {
  std::vector<double> numbers;
  double log_volume;  // Its mean over the draws. The least has the greatest likelihood.

  void append(const CandidateTerms& terms, const VectorXd& coefficients, int next_start) {
    for (int column = 0; const auto& [a, b] : terms.pairs) {
      if (const double c = coefficients(column++); c != 0)
        numbers.insert(numbers.end(), {1.0 * a, 1.0 * b, c});
    }
    numbers[next_start] = static_cast<double>(numbers.size());
  }
};

// A normal regression of one z on those before, with Fisher scoring for the log of its scatter.
void fit_axis(const MatrixXd& features, int axis, const CurveLayout<int>& layout,
              FittedCurve& curve) {
  const ArrayXd z = features.col(plain_feature(axis));
  const CandidateTerms mean_terms = candidate_terms(features, axis, false);
  const CandidateTerms flare_terms = candidate_terms(features, axis, true);
  VectorXd mean;
  VectorXd flare;
  ArrayXd log_scale = ArrayXd::Zero(z.size());
  double width = 1;
  for (int round = 0; round < (axis == 0 ? 1 : scoring_rounds); ++round) {
    const ArrayXd root_weights = (-log_scale).exp();
    mean = select_terms(mean_terms.values, z, root_weights, axis + 1);
    const ArrayXd residuals = z - (mean_terms.values * mean).array();
    const ArrayXd squares = (residuals * root_weights).square();
    flare = select_terms(flare_terms.values, log_scale + 0.5 * squares / squares.mean(),
                         ArrayXd::Ones(z.size()), 1);
    flare(0) = 0;  // The width holds it.
    log_scale = flare_terms.values * flare;
    width = std::sqrt((residuals * (-log_scale).exp()).square().mean());
  }
  curve.numbers[layout.widths() + axis] = width;
  curve.log_volume += std::log(width) + log_scale.mean();
  curve.append(mean_terms, mean, layout.starts() + 2 * axis + 1);
  curve.append(flare_terms, flare, layout.starts() + 2 * axis + 2);
}

// `offsets` has a column for each draw. The columns of `axes` are one sd long.
FittedCurve fit_along(const MatrixXd& axes, const MatrixXd& inverse, const VectorXd& center,
                      const MatrixXd& offsets, double log_determinant) {
  const auto dim = static_cast<int>(center.size());
  const CurveLayout<int> layout = {dim};
  FittedCurve curve = {std::vector<double>(layout.terms()), log_determinant};
  VectorXd::Map(curve.numbers.data(), dim) = center;
  MatrixXd::Map(&curve.numbers[layout.axes()], dim, dim) = axes.transpose();
  MatrixXd::Map(&curve.numbers[layout.inverse_axes()], dim, dim) = inverse.transpose();
  curve.numbers[layout.starts()] = layout.terms();
  MatrixXd features = MatrixXd::Ones(offsets.cols(), plain_feature(dim));
  for (int k = 0; k < dim; ++k) {
    features.col(plain_feature(k)) = inverse.row(k) * offsets;
    features.col(level_feature(k)) =
        features.col(plain_feature(k)).unaryExpr([](double z) { return z * leveling(z); });
    fit_axis(features, k, layout, curve);
  }
  return curve;
}

// As for a straight metric, the gradients have half the say in each scale.
void balance_widths(const WindowView& window, std::vector<double>& numbers) {
  const int dim = window.dim;
  std::vector<double> work(std::size_t{Curve<int>::work_vectors} * dim);
  const Curve curve(numbers.data(), dim, work.data());
  ArrayXd y(dim);
  ArrayXd slopes(dim);
  ArrayXd slope_squares = ArrayXd::Zero(dim);
  const i64 draws = i64{window.chains} * window.iterations;
  for (i64 k = 0; k < draws; ++k) {
    curve.straighten(window.positions + k * dim, y.data());
    curve.pull_back([&](int i) { return window.gradients[k * dim + i]; }, slopes.data());
    slope_squares += slopes.square();
  }
  ArrayXd::Map(&numbers[CurveLayout<int>{dim}.widths()], dim) *=
      (slope_squares / static_cast<double>(draws)).rsqrt().sqrt();
}

}  // namespace

std::optional<Metric> curved_metric(const WindowView& window) {
  const int dim = window.dim;
  const auto x = MatrixXd::Map(window.positions, dim, i64{window.chains} * window.iterations);
  const VectorXd center = x.rowwise().mean();
  const MatrixXd offsets = x.colwise() - center;
  const MatrixXd covariance = offsets * offsets.transpose() / x.cols();
  const VectorXd sd = covariance.diagonal().cwiseSqrt();
  const MatrixXd standardize = sd.cwiseInverse().asDiagonal();
  const Eigen::SelfAdjointEigenSolver<MatrixXd> principal(standardize * covariance * standardize);

  // A ridge is a function of one axis and seldom of the other. So the parameters are tried in both
  // orders, and the principal axes from the widest down.
  FittedCurve best = {{}, infinity()};
  const auto try_axes = [&](const MatrixXd& rotation, const VectorXd& lengths) {
    FittedCurve curve =
        fit_along(sd.asDiagonal() * rotation * lengths.asDiagonal(),
                  lengths.cwiseInverse().asDiagonal() * rotation.transpose() * standardize, center,
                  offsets, lengths.array().log().sum());
    if (curve.log_volume < best.log_volume) best = std::move(curve);
  };
  const MatrixXd unturned = MatrixXd::Identity(dim, dim);
  try_axes(unturned, VectorXd::Ones(dim));
  try_axes(unturned.rowwise().reverse(), VectorXd::Ones(dim));
  try_axes(principal.eigenvectors().rowwise().reverse(),
           principal.eigenvalues().reverse().cwiseSqrt());
  if (!std::isfinite(best.log_volume)) return std::nullopt;
  balance_widths(window, best.numbers);
  if (!is_curve(best.numbers, dim)) return std::nullopt;
  return Metric{MetricKind::curved, std::move(best.numbers)};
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
