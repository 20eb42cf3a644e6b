#include "host/models/linear/ridge.hpp"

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
  if (!std::ranges::is_sorted(order)) triangularize(ordered.all());
  triangle = Matrix(ordered.all().rows_from(0, size + 1));

  // A normal prior acts as one more row of data, with the weight sigma / sd.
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
    log_volume += std::log(std::abs(directions(k, k)));
  }
}

}  // namespace tercet::linear
