#include <algorithm>
#include <cmath>
#include <optional>

#include "host/inference/search/creases.hpp"
#include "host/inference/search/starts.hpp"
#include "host/stats/mixture/algebra.hpp"
#include "host/stats/particles.hpp"

namespace tercet::search {
namespace {

// From the Laplace approximations, taken as elliptical in the natural space, where a likelihood is
// more often so than in the unconstrained one.
struct Prediction {
  ArrayXd log_density;
  std::vector<std::size_t> nearest;
  std::vector<double> by_maximum;  // [point][maximum]
};

// How the density falls with the squared radius: as a Student-t's does.
struct Profile {
  double freedom = 1e9;
  double variance = 1;

  double fall(double squared, int dim) const {
    return 0.5 * (freedom + dim) * std::log1p(squared / (variance * freedom));
  }
};

// By least median of relative residuals.
Profile fit_profile(const std::vector<double>& squares, const std::vector<double>& falls, int dim) {
  Profile best;
  double least = infinity();
  for (const double freedom : {1e9, 300.0, 100.0, 30.0, 15.0, 10.0, 7.0, 5.0, 3.5, 2.0, 1.0}) {
    std::vector<double> each(squares.size());
    for (std::size_t k = 0; k < each.size(); ++k)
      each[k] =
          squares[k] / (freedom * std::expm1(std::min(2 * falls[k] / (freedom + dim), 300.0)));
    const Profile profile = {freedom, quantile_of(each, 0.5)};
    for (std::size_t k = 0; k < each.size(); ++k)
      each[k] = std::abs(profile.fall(squares[k], dim) / falls[k] - 1);
    const double miss = quantile_of(each, 0.5);
    if (!(miss < least && profile.variance > 0)) continue;
    least = miss;
    best = profile;
  }
  return best;
}

// Returns the log density at its centre, and the points' squared radii.
std::pair<double, std::vector<double>> in_natural_space(const Landscape& landscape,
                                                        const Candidate& candidate,
                                                        std::span<const double> natural) {
  const int dim = landscape.dim();
  double peak = candidate.log_density;
  std::vector<double> moved(natural.size());
  for (int i = 0; i < dim; ++i) {
    const double center = candidate.map.center()[i];
    const Unconstrained<double> at = landscape.priors[i].from_unconstrained(center);
    peak -= std::log(std::abs(at.natural_slope) + 1e-300);
    for (std::size_t k = i; k < natural.size(); k += dim)
      moved[k] = center + (natural[k] - at.natural) / at.natural_slope;
  }
  return {peak, candidate.map.unwarped().squared_radii(landscape.priors.data(), moved)};
}

// Each point goes to the maximum that predicts most there, whose profile is then fitted to its
// points.
Prediction predict(const Landscape& landscape, std::span<const double> natural,
                   const ArrayXd& values, std::span<const Maximum> known) {
  constexpr int passes = 3;
  constexpr Index fitted_rows = 600;
  const int dim = landscape.dim();
  std::vector<std::pair<double, std::vector<double>>> shapes;
  for (const Maximum& each : known)
    shapes.push_back(in_natural_space(landscape, each.candidate, natural));
  std::vector<Profile> profiles(known.size());
  for (int pass = 0;; ++pass) {
    const Index count = pass < passes ? std::min(values.size(), fitted_rows) : values.size();
    Prediction prediction = {ArrayXd::Constant(count, -infinity()), std::vector<std::size_t>(count),
                             std::vector<double>(count * known.size())};
    for (std::size_t m = 0; m < known.size(); ++m) {
      for (Index k = 0; k < count; ++k) {
        const double value = shapes[m].first - profiles[m].fall(shapes[m].second[k], dim);
        prediction.by_maximum[k * known.size() + m] = value > -1e300 ? value : -1e300;
        if (!(value > prediction.log_density[k])) continue;
        prediction.log_density[k] = value;
        prediction.nearest[k] = m;
      }
    }
    if (pass == passes) return prediction;
    std::size_t most = 0;
    Profile usual;
    std::vector<std::optional<Profile>> fitted(known.size());
    for (std::size_t m = 0; m < known.size(); ++m) {
      std::vector<double> squares;
      std::vector<double> falls;
      for (Index k = 0; k < count; ++k) {
        if (prediction.nearest[k] != m || !(shapes[m].first - values[k] > 1)) continue;
        squares.push_back(shapes[m].second[k]);
        falls.push_back(shapes[m].first - values[k]);
      }
      if (squares.size() >= 16) fitted[m] = fit_profile(squares, falls, dim);
      if (fitted[m] && squares.size() > std::exchange(most, std::max(most, squares.size())))
        usual = *fitted[m];
    }
    // One with few points may have lost them only by its lighter tails.
    for (std::size_t m = 0; m < known.size(); ++m)
      profiles[m] = fitted[m].value_or(pass == 0 ? usual : profiles[m]);
  }
}

// A robust regression of the depth below the best density. It lets the tails be heavier or lighter
// than predicted, overall and along each coordinate. A residual is relative to the fitted depth.
ArrayXd relative_residuals(const ArrayXd& depth, const ArrayXd& predicted, const MatrixXd& points) {
  const Index count = depth.size();
  const Index dim = points.cols();
  const Index used = dim <= 50 && count > 40 * dim ? dim : 0;
  const Index products = dim <= 8 && count > 20 * dim * dim ? dim * (dim - 1) / 2 : 0;
  MatrixXd design(count, 5 + 2 * used + products);
  design.leftCols(5) << ArrayXd::Ones(count), predicted, predicted.sqrt(), predicted.log(),
      predicted * predicted.sqrt();
  for (Index i = 0, next = 5; i < used; ++i) {
    const ArrayXd x = points.col(i).array() - points.col(i).mean();
    design.col(next++) = x;
    design.col(next++) = x.square();
    for (Index j = 0; j < i && products > 0; ++j)
      design.col(next++) = x * design.col(5 + 2 * j + j * (j - 1) / 2).array();
  }
  const Index rows = std::min<Index>(count, 1000 + 20 * design.cols());
  ArrayXd weights = 1 / depth.head(rows);
  ArrayXd residuals;
  for (int pass = 0; pass < 4; ++pass) {
    const MatrixXd weighted = design.topRows(rows).array().colwise() * weights;
    MatrixXd gram = weighted.transpose().lazyProduct(weighted);
    gram.diagonal() = gram.diagonal().array() * (1 + 1e-11) + 1e-300;
    const VectorXd solution =
        gram.llt().solve(weighted.transpose().lazyProduct((weights * depth.head(rows)).matrix()));
    const ArrayXd fitted = design.lazyProduct(solution).array().max(1.0);
    residuals = (fitted - depth) / fitted.max(depth);
    ArrayXd sizes = residuals.head(rows).abs();
    std::nth_element(sizes.begin(), sizes.begin() + rows / 2, sizes.end());
    weights = 1 / (depth.head(rows) *
                   (1 + (residuals.head(rows) / (2 * sizes[rows / 2] + 1e-12)).square()).sqrt());
  }
  return residuals.allFinite() ? residuals : ArrayXd((predicted - depth) / predicted.max(depth));
}

}  // namespace

Starts find_surprises(Landscape& landscape, const PriorDraws& draws, std::span<const Maximum> known,
                      std::size_t probed, std::size_t most) {
  const int dim = landscape.dim();
  const auto count = std::ssize(draws.log_likes);
  if (count < 20 || known.empty()) return {};
  ArrayXd values(count);
  for (Index k = 0; k < count; ++k)
    values[k] = draws.log_likes[k] + landscape.log_prior(&draws.points[k * dim]);
  const Prediction prediction = predict(landscape, draws.points, values, known);
  const double top = 1 + std::max(values.maxCoeff(), prediction.log_density.maxCoeff());
  const ArrayXd depth = (top - values).min(1e100).max(1.0);
  const ArrayXd surprise = relative_residuals(
      depth, (top - prediction.log_density).min(1e100).max(1.0), as_rows(draws.points, dim));
  const std::vector<std::size_t> order = highest(values_of(surprise), std::max(probed, most));

  constexpr std::size_t most_neighbors = 5;
  std::vector<Suspect> suspects;
  suspects.reserve(order.size());
  for (const std::size_t k : order) {
    suspects.push_back({row_of(draws.points, k, dim), values[static_cast<Index>(k)],
                        highest(row_of(prediction.by_maximum, k, known.size()), most_neighbors)});
  }
  std::vector<std::size_t> ranks = beyond_creases(landscape, suspects, known, 2 * most / 3);
  for (std::size_t rank = 0; ranks.size() < std::min(most, order.size()); ++rank) {
    if (std::ranges::count(ranks, rank) == 0) ranks.push_back(rank);
  }
  Starts starts;
  for (const std::size_t rank : ranks)
    starts.push_back({landscape.unconstrained_of(row_of(draws.points, order[rank], dim))});
  return starts;
}

Starts zoom_in(Landscape& landscape, const Maximum& maximum, int draws_per_scale) {
  const Candidate& candidate = maximum.candidate;
  Starts starts;
  for (const double sd : {0.15, 0.3, 0.55, 1.0, 2.5}) {
    const std::vector<double> points =
        candidate.map.draw(draws_per_scale, sd, landscape.new_stream());
    std::vector<double> excess = landscape.values(points);
    const std::vector<double> squares = candidate.map.squared_radii(nullptr, points);
    for (std::size_t k = 0; k < excess.size(); ++k) excess[k] += 0.5 * squares[k];
    const std::vector<std::size_t> order = highest(excess, excess.size() / 2);
    if (order.size() < 16) continue;
    const double upper = excess[order[order.size() / 4]];
    if (excess[order[0]] < upper + 1 + 4 * (upper - excess[order.back()])) continue;
    const std::span<const double> point = row_of(points, order[0], landscape.dim());
    Point scales = maximum.widths;
    for (double& each : scales) each *= 0.1 * sd;
    starts.push_back({{point.begin(), point.end()}, scales});
  }
  return starts;
}

}  // namespace tercet::search
