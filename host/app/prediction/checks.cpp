#include "host/app/prediction/checks.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace tercet {
namespace {

constexpr std::array<std::string_view, 5> statistic_names = {"mean", "sd", "min", "max", "chi2"};
using Statistics = std::array<double, statistic_names.size()>;

// It reorders the values. Quantiles are draws, so those of whole numbers are whole.
Spread spread_of(std::vector<double>& values) {
  std::erase_if(values, [](double value) { return !std::isfinite(value); });
  if (values.empty())
    return {not_applicable, not_applicable, not_applicable, not_applicable, not_applicable};
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double squares = 0;
  for (const double value : values) mean += value;
  mean /= count;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const auto middle = values.begin() + std::ssize(values) / 2;
  // The kth least of n draws has on average k / (n + 1) of the mass below it.
  const i64 tail = std::max<i64>(std::lround(0.05 * (count + 1)) - 1, 0);
  std::nth_element(values.begin(), middle, values.end());
  const double median = *middle;
  std::nth_element(values.begin(), values.begin() + tail, middle);
  const double low = values[tail];
  std::nth_element(middle, values.end() - 1 - tail, values.end());
  return {mean, std::sqrt(squares / (count - 1)), low, median, values.end()[-1 - tail]};
}

// Draws of one response.
struct ResponseDraws {
  const double* first;
  i64 stride;
  i64 count;
  i64 size;

  const double* draw(i64 k) const { return first + k * stride; }
};

std::vector<Spread> spreads_of(const ResponseDraws& draws, ThreadPool& pool) {
  constexpr i64 together = 16;  // Two cache lines of each draw.
  std::vector<Spread> spreads(draws.size);
  pool.for_each(static_cast<int>((draws.size + together - 1) / together), [&](int task) {
    const i64 first = task * together;
    std::vector columns(std::min(together, draws.size - first), std::vector<double>(draws.count));
    for (i64 k = 0; k < draws.count; ++k) {
      for (i64 i = 0; i < std::ssize(columns); ++i) columns[i][k] = draws.draw(k)[first + i];
    }
    for (i64 i = 0; i < std::ssize(columns); ++i) spreads[first + i] = spread_of(columns[i]);
  });
  return spreads;
}

// An observed value, and the mean and inverse variance by which it enters chi-squared.
struct Scored {
  i64 index;
  double mean;
  double weight;
};

// The observed value counts as one more draw. Otherwise the draws would lie nearer to their own
// mean than it does, which many rows would add up to a misfit.
Scored score(i64 index, double observed, const Spread& spread, double draws) {
  const double miss = observed - spread.mean;
  const double variance =
      ((draws - 1) * spread.sd * spread.sd + miss * miss * draws / (draws + 1)) / draws;
  return {index, spread.mean + miss / (draws + 1), variance > 0 ? 1 / variance : 0};
}

Statistics statistics_of(const double* values, std::span<const Scored> rows) {
  const auto count = static_cast<double>(rows.size());
  double mean = 0;
  double least = infinity();
  double most = -infinity();
  double chi2 = 0;
  double squares = 0;
  for (const Scored& row : rows) {
    const double value = values[row.index];
    mean += value;
    least = std::min(least, value);
    most = std::max(most, value);
    chi2 += (value - row.mean) * (value - row.mean) * row.weight;
  }
  mean /= count;
  for (const Scored& row : rows) squares += (values[row.index] - mean) * (values[row.index] - mean);
  return {mean, std::sqrt(squares / count), least, most, chi2};
}

void add_checks(const ResponseDraws& draws, std::span<const double> observed,
                ResponseSummary& summary, ThreadPool& pool) {
  std::vector<Scored> rows;
  double covered = 0;
  for (i64 i = 0; i < std::ssize(observed); ++i) {
    const Spread& spread = summary.spreads[i];
    if (!std::isfinite(observed[i] + spread.sd)) continue;
    rows.push_back(score(i, observed[i], spread, static_cast<double>(draws.count)));
    covered += observed[i] >= spread.q05 && observed[i] <= spread.q95 ? 1 : 0;
  }
  if (rows.empty()) return;
  summary.coverage = covered / static_cast<double>(rows.size());
  const Statistics own = statistics_of(observed.data(), rows);
  std::vector<Statistics> simulated(draws.count);
  pool.for_each(static_cast<int>(draws.count),
                [&](int k) { simulated[k] = statistics_of(draws.draw(k), rows); });
  for (std::size_t s = 0; s < (rows.size() > 1 ? own.size() : 1); ++s) {
    std::vector<double> values;
    values.reserve(simulated.size());
    for (const Statistics& each : simulated) values.push_back(each[s]);
    const Spread spread = spread_of(values);
    double above = 0;
    for (const double value : values)
      above += std::abs(value - own[s]) <= 1e-12 * std::abs(own[s]) ? 0.5 : value > own[s] ? 1 : 0;
    summary.checks.push_back(
        {statistic_names[s], own[s], spread, above / static_cast<double>(values.size())});
  }
}

}  // namespace

std::vector<ResponseSummary> summarize_responses(const Prediction& prediction, ThreadPool& pool) {
  std::vector<ResponseSummary> summaries;
  const double* first = prediction.values.data();
  for (const Response& response : prediction.responses) {
    const ResponseDraws draws = {first, prediction.width(), prediction.count(),
                                 static_cast<i64>(response.size())};
    summaries.push_back({spreads_of(draws, pool)});
    add_checks(draws, response.compared(), summaries.back(), pool);
    first += response.size();
  }
  return summaries;
}

}  // namespace tercet
