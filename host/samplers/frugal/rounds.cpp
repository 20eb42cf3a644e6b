#include "host/samplers/frugal/rounds.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/log_sum.hpp"

namespace tercet::frugal {
namespace {

constexpr std::size_t rounds_kept = 8;

std::vector<double> log_expected_draws(const Round& from, const Round& at) {
  std::vector<double> values = from.blend.log_densities(at.scores);
  for (double& value : values) value += std::log(from.size());
  return values;
}

}  // namespace

std::vector<double> quantiles_of(std::span<const double> scores) {
  std::vector<double> quantiles(scores.size());
  std::ranges::transform(scores, quantiles.begin(), [](double z) { return normal_cdf(z); });
  return quantiles;
}

void Round::draw(Journal& journal, int count) {
  const RunContext& context = journal.context;
  const int dim = context.dim();
  const int end = size() + count;
  do {
    const i64 first = size();
    const i64 last = std::min<i64>(end, first + context.calls_per_launch());
    scores.resize(last * dim);
    for (i64 k = first; k < last; ++k)
      blend.draw(Random(context.settings.seed, Purpose::live, k, number), &scores[k * dim]);
    const std::vector<double> values =
        journal.evaluate(quantiles_of(std::span(scores).subspan(first * dim)));
    log_like.insert(log_like.end(), values.begin(), values.end());
  } while (size() < end && !journal.limit_reached());
}

void RecentRounds::add(Round round) {
  if (entries_.size() == rounds_kept) {
    entries_.pop_front();
    for (Entry& entry : entries_) entry.log_densities.pop_front();
  }
  Entry added = {std::move(round), {}, {}};
  for (const Entry& entry : entries_)
    added.log_densities.push_back(log_expected_draws(entry.round, added.round));
  entries_.push_back(std::move(added));
  for (Entry& entry : entries_) {
    entry.log_densities.push_back(log_expected_draws(entries_.back().round, entry.round));
    entry.log_total.assign(entry.round.size(), -infinity());
    for (const std::vector<double>& terms : entry.log_densities)
      std::ranges::transform(entry.log_total, terms, entry.log_total.begin(), log_add);
  }
}

std::vector<double> RecentRounds::scores() const {
  std::vector<double> all;
  for (const Entry& entry : entries_)
    all.insert(all.end(), entry.round.scores.begin(), entry.round.scores.end());
  return all;
}

std::vector<double> RecentRounds::log_like() const {
  std::vector<double> all;
  for (const Entry& entry : entries_)
    all.insert(all.end(), entry.round.log_like.begin(), entry.round.log_like.end());
  return all;
}

std::vector<double> RecentRounds::log_weights(double power) const {
  std::vector<double> all;
  for (const Entry& entry : entries_) {
    for (int k = 0; k < entry.round.size(); ++k)
      all.push_back(power * entry.round.log_like[k] - entry.log_total[k]);
  }
  return all;
}

}  // namespace tercet::frugal
