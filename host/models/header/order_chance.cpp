#include "host/models/header/order_chance.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/base/priors.hpp"

namespace tercet {

// H_i(x), the chance that the first i draws are in order and below x, is the integral of H_(i-1)
// over the cdf of draw i. The nodes are quantiles of all the priors. Within a cell each cdf is
// taken as linear in one common variable, so k given draws fall there in order with the product of
// their masses over k!.
double chance_of_order(std::span<const Prior> priors) {
  constexpr double widest_log_odds = 35;
  const std::size_t count = priors.size();
  const int per_prior = std::max<int>(200, 16000 / std::max<int>(count, 1));
  std::vector<double> nodes;
  for (const Prior& prior : priors) {
    nodes.insert(nodes.end(), {prior.value(prior.low), prior.value(prior.high)});
    for (int k = 0; k <= per_prior; ++k) {
      const double log_odds = widest_log_odds * (2.0 * k / per_prior - 1);
      nodes.push_back(quantile_of(prior, 1 / (1 + std::exp(-log_odds))));
    }
  }
  std::ranges::sort(nodes);

  std::vector<double> in_order(count + 1);
  in_order[0] = 1;
  std::vector<double> below(count);
  std::vector<double> masses(count);
  for (const double x : nodes) {
    for (std::size_t i = 0; i < count; ++i) {
      const Prior& prior = priors[i];
      const double share = prior.logarithmic && x <= 0 ? 0 : prior.share_below(prior.natural(x));
      masses[i] = std::max(share - below[i], 0.0);
      below[i] += masses[i];
    }
    for (std::size_t i = count; i > 0; --i) {
      double in_cell = 1;
      for (std::size_t k = 1; k <= i && in_cell > 0; ++k) {
        in_cell *= masses[i - k] / k;
        in_order[i] += in_cell * in_order[i - k];
      }
    }
  }
  return in_order.back();
}

}  // namespace tercet
