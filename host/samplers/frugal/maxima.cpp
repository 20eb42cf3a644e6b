#include "host/samplers/frugal/maxima.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace tercet::frugal {
namespace {

constexpr std::size_t starts_per_group = 16;
constexpr std::size_t most_missed_maxima = 6;
// Apart from the rounds' random streams, and from those of a nested run.
constexpr u32 first_search_stream = u32{4001} << 20;

// The hill-valley test (Ursem 1999): within one basin, no point between two is lower than both.
std::vector<LocalSearch> searches_of_new_basins(CallLog& calls,
                                                std::span<const SearchStart> starts) {
  constexpr std::array fractions = {0.1, 0.3, 0.6};
  std::vector<double> between;
  for (const SearchStart& start : starts) {
    for (const double fraction : fractions) {
      for (std::size_t i = 0; i < start.better.size(); ++i)
        between.push_back(
            std::lerp(normal_cdf(start.score[i]), normal_cdf(start.better[i]), fraction));
    }
  }
  const std::vector<double> log_like = calls.evaluate(between);
  std::vector<LocalSearch> searches;
  auto next = log_like.begin();
  for (const SearchStart& start : starts) {
    if (!start.better.empty()) {
      next += fractions.size();
      if (*std::min_element(next - fractions.size(), next) >= start.log_like - 0.1) continue;
    }
    searches.emplace_back(start.score, start.log_like, start.step);
  }
  return searches;
}

// The points' quantiles, in units of their sd along each axis.
std::vector<double> standardized(const Round& round, std::span<const int> order,
                                 std::vector<double>& sds) {
  const std::size_t dim = sds.size();
  std::vector<double> points(order.size() * dim);
  for (std::size_t i = 0; i < dim; ++i) {
    const double origin = normal_cdf(round.scores[order[0] * dim + i]);
    double sum = 0;
    double squares = 0;
    for (std::size_t k = 0; k < order.size(); ++k) {
      const double x = points[k * dim + i] = normal_cdf(round.scores[order[k] * dim + i]) - origin;
      sum += x / order.size();
      squares += x * x / order.size();
    }
    sds[i] = std::sqrt(std::max(squares - sum * sum, 1e-300));
    for (std::size_t k = 0; k < order.size(); ++k) points[k * dim + i] /= sds[i];
  }
  return points;
}

}  // namespace

std::vector<SearchStart> find_search_starts(const Round& round, int considered, int most) {
  const std::size_t dim = round.mixture.dim;
  std::vector<int> order(round.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int k) { return round.log_like[k] == -infinity(); });
  std::ranges::stable_sort(order, std::greater(), [&](int k) { return round.log_like[k]; });
  order.resize(std::min<std::size_t>(order.size(), considered));
  if (order.size() < 2) return {};
  std::vector<double> sds(dim);
  const std::vector<double> points = standardized(round, order, sds);

  struct Link {
    double length2;
    std::size_t from;
    std::size_t to;
  };
  // To the nearest other point before `end`, or to the first one found within `enough2`.
  const auto link_from = [&](std::size_t from, std::size_t end, double enough2) {
    Link link = {infinity(), from, from};
    for (std::size_t to = end; to-- > 0 && link.length2 > enough2;) {
      double length2 = 0;
      for (std::size_t i = 0; i < dim; ++i)
        length2 += std::pow(points[from * dim + i] - points[to * dim + i], 2);
      if (length2 < link.length2 && to != from) link = {length2, from, to};
    }
    return link;
  };
  std::vector<Link> longest;
  for (std::size_t k = 0; k < order.size(); ++k) {
    const Link link = link_from(k, k, std::ssize(longest) < most ? 0 : longest.back().length2);
    longest.insert(std::ranges::upper_bound(longest, link.length2, std::greater(), &Link::length2),
                   link);
    if (std::ssize(longest) > most) longest.pop_back();
  }

  const auto score_of = [&](std::size_t rank) {
    const auto first = round.scores.begin() + order[rank] * dim;
    return std::vector(first, first + dim);
  };
  std::vector<SearchStart> starts;
  for (const Link& link : longest) {
    SearchStart start = {score_of(link.from), round.log_like[order[link.from]], {}, {}};
    if (link.to != link.from) start.better = score_of(link.to);
    const double spacing = std::sqrt(link_from(link.from, order.size(), 0).length2 / dim);
    for (std::size_t i = 0; i < dim; ++i) {
      const double slope = std::exp(0.5 * start.score[i] * start.score[i] + half_log_two_pi);
      start.step.push_back(std::clamp(0.25 * spacing * sds[i] * slope, 1e-15, 0.25));
    }
    starts.push_back(std::move(start));
  }
  return starts;
}

std::optional<Components> find_missed_maxima(CallLog& calls, std::span<const SearchStart> first,
                                             std::span<const SearchStart> late,
                                             const Components& fit, double log_z) {
  const int dim = calls.context.dim();
  // The mean of chi-squared, and three of its sds.
  const double bulk_radius2 = dim + 3 * std::sqrt(2.0 * dim);
  Components missed;
  u32 stream = first_search_stream;
  // A search ends early in the bulk of a component, where its importance weight is ordinary.
  const auto ends = [&](const LocalSearch& search) {
    if (nearest_component(fit, search.best).radius2 < bulk_radius2 &&
        largest_weight(search.best, {&search.best_value, 1}, fit, log_z) < 5)
      return true;
    if (search.is_done() && nearest_component(missed, search.best).radius2 >= bulk_radius2)
      missed.push_back(search.normal_fit(log_z));
    return search.is_done();
  };
  const auto count_basins = [&](std::span<const SearchStart> starts) {
    std::vector<LocalSearch> searches = searches_of_new_basins(calls, starts);
    const std::size_t basins = searches.size();
    for (; !searches.empty() && !calls.limit_reached(); std::erase_if(searches, ends))
      LocalSearch::advance(calls, searches, stream);
    return basins;
  };
  count_basins(late);
  for (bool is_promising = true; is_promising && !first.empty();) {
    const std::size_t count = std::min(starts_per_group, first.size());
    const std::size_t before = missed.size();
    const std::size_t basins = count_basins(first.first(count));
    const bool found_more = missed.size() > before;
    first = first.subspan(count);
    if (missed.size() > most_missed_maxima || (found_more && first.empty())) return std::nullopt;
    is_promising = found_more || 2 * basins > count;
  }
  // A search's estimate of a mode's share is rough, the more so in many dimensions.
  std::erase_if(missed, [&](const Cluster& each) { return !(each.share > 1e-6 * std::exp(-dim)); });
  return missed;
}

LocalSearch maximize(CallLog& calls, const SearchStart& start) {
  LocalSearch search(start.score, start.log_like, start.step);
  u32 stream = first_search_stream + (1 << 19);
  while (!search.is_done() && !calls.limit_reached())
    LocalSearch::advance(calls, {&search, 1}, stream);
  return search;
}

double largest_weight(std::span<const double> scores, std::span<const double> values,
                      const Components& fit, double log_z) {
  const StudentMixture mixture = defensive_mixture(fit, 0);
  const std::vector<double> log_densities = mixture.log_densities(scores);
  double largest = -infinity();
  for (std::size_t k = 0; k < values.size(); ++k) {
    const auto score = scores.subspan(k * mixture.dim, mixture.dim);
    largest = std::max(largest, values[k] - log_posterior(score, log_densities[k]));
  }
  return std::exp(largest - log_z);
}

}  // namespace tercet::frugal
