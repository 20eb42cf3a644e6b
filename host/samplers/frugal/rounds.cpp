#include "host/samplers/frugal/rounds.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/log_sum.hpp"

namespace tercet::frugal {

std::vector<double> quantiles_of(std::span<const double> scores) {
  std::vector<double> quantiles(scores.size());
  std::ranges::transform(scores, quantiles.begin(), [](double z) { return normal_cdf(z); });
  return quantiles;
}

StudentMixture defensive_mixture(const Components& fit, double evenness) {
  constexpr double prior_share = 0.01;
  constexpr double wide_share = 0.04 / (1 - prior_share);
  const Cluster whole = merged(fit);
  Components components = {moved_copy(whole, whole.center, std::sqrt(2.5), wide_share)};
  for (const Cluster& each : fit) {
    components.emplace_back(each).share =
        (1 - wide_share) * std::lerp(each.share / whole.share, 1.0 / fit.size(), evenness);
  }
  return {static_cast<int>(whole.center.size()), Coordinates::normal_scores, prior_share,
          std::move(components)};
}

void Round::draw(CallLog& calls, int count) {
  const int dim = mixture.dim;
  const int end = size() + count;
  do {
    const i64 first = size();
    const i64 last = std::min<i64>(end, first + calls.context.calls_per_launch());
    scores.resize(last * dim);
    for (i64 k = first; k < last; ++k)
      mixture.draw(Random(calls.context.settings.seed, Purpose::live, k, stream), &scores[k * dim]);
    std::ranges::copy(calls.evaluate(quantiles_of(std::span(scores).subspan(first * dim))),
                      std::back_inserter(log_like));
  } while (size() < end && !calls.limit_reached());
}

void RecentRounds::add(const Round& round) {
  constexpr std::size_t rounds_kept = 8;
  int dropped = 0;
  if (sources_.size() == rounds_kept) {
    dropped = sources_.front().draws;
    sources_.pop_front();
  }
  const auto slide = [&](std::vector<double>& all, int width, const std::vector<double>& added) {
    all.erase(all.begin(), all.begin() + i64{dropped} * width);
    all.insert(all.end(), added.begin(), added.end());
  };
  slide(scores, round.mixture.dim, round.scores);
  slide(log_like, 1, round.log_like);
  for (Source& each : sources_)
    slide(each.log_densities, 1, each.mixture.log_densities(round.scores));
  sources_.push_back({round.mixture, round.size(), round.mixture.log_densities(scores)});
  log_total_.assign(log_like.size(), -infinity());
  for (const Source& each : sources_) {
    const double log_draws = std::log(each.draws);
    for (std::size_t k = 0; k < log_like.size(); ++k)
      log_total_[k] = log_add(log_total_[k], each.log_densities[k] + log_draws);
  }
}

std::vector<double> RecentRounds::log_weights(double power) const {
  std::vector<double> all(log_like.size());
  for (std::size_t k = 0; k < all.size(); ++k) all[k] = power * log_like[k] - log_total_[k];
  return all;
}

}  // namespace tercet::frugal
