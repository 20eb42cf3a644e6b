#include "host/linear/ridge.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tercet::linear {

std::vector<int> natural_order(const Regression& model) {
  std::vector<int> order(model.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

Ridge::Ridge(const Regression& model, const RoughFit& fit, std::span<const int> order)
    : means(model.size()), variances(model.size()) {
  const int size = model.size();
  Matrix ordered(model.columns.rows(), size + 1);
  for (int j = 0; j <= size; ++j)
    std::ranges::copy(model.columns.column(j < size ? order[j] : size), ordered.column(j).begin());
  triangularize(ordered.all());
  triangle = Matrix(ordered.all().rows_from(0, size + 1));

  // The priors are further rows.
  Matrix stack(2 * size + 1, size + 1);
  copy(triangle.all(), stack.all().rows_from(0, size + 1));
  for (int j = 0; j < size; ++j) {
    stack(size + 1 + j, j) = fit.sigma / fit.sds[order[j]];
    stack(size + 1 + j, size) = stack(size + 1 + j, j) * model.means[order[j]];
  }
  triangularize(stack.all());
  directions = inverse_of_upper(stack.all().columns_from(0, size));
  for (int k = 0; k < size; ++k) {
    add_multiple(stack(k, size), directions.column(k), means);
    for (int j = 0; j <= k; ++j) variances[j] += std::pow(directions(j, k) *= fit.sigma, 2);
  }
}

double rough_sigma(const Regression& model) {
  double sigma = model.response_sd / 3;
  if (model.is_tall()) {
    // The rows were reduced to a triangle, whose last holds the residual.
    const double least_squares = squared_norm(model.y().last(1));
    require_scatter(model, least_squares);
    sigma = std::sqrt((least_squares + 2 * model.noise.scale) / (model.rows - model.size()));
  }
  return std::exp(model.noise.nearest(std::log(sigma)));
}

RoughFit fit_roughly(const Regression& model) {
  RoughFit fit = {rough_sigma(model), model.sds};
  if (model.structure != Structure::shrinkage) return fit;
  const auto set_shrunk = [&](double sd) {
    const Shrinkage& shrinkage = model.shrinkage;
    fit.shrunk_sd =
        shrinkage.is_horseshoe
            ? sd
            : std::sqrt(2) * std::exp(shrinkage.nearest_log_scale(std::log(sd / std::sqrt(2))));
    for (int j = 0; j < model.size(); ++j)
      fit.sds[j] = model.sds[j] > 0 ? model.sds[j] : fit.shrunk_sd;
  };
  double total = 1e-100;
  double least = infinity();
  for (int j = 0; j < model.size(); ++j) {
    const double squares = model.sds[j] > 0 ? 0 : squared_norm(model.x().column(j));
    total += squares;
    if (squares > 0) least = std::min(least, squares);
  }
  const double response = model.rows * model.response_sd * model.response_sd;
  if (!model.is_tall()) {
    set_shrunk(std::sqrt(response / total));
    return fit;
  }
  // From above, by expectation and maximisation.
  set_shrunk(10 * std::sqrt(squared_norm(model.y()) / std::min(least, total)));
  for (int step = 0; step < 2; ++step) {
    const Ridge ridge(model, fit, natural_order(model));
    double squares = 0;
    for (int j = 0; j < model.size(); ++j)
      squares += model.sds[j] > 0 ? 0 : ridge.means[j] * ridge.means[j] + ridge.variances[j];
    set_shrunk(std::sqrt(squares / std::ranges::count(model.sds, 0.0)));
  }
  return fit;
}

}  // namespace tercet::linear
