#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <utility>

#include "host/cpu/thread_pool.hpp"
#include "host/diagnostics/half_chains.hpp"
#include "host/diagnostics/mixing.hpp"
#include "host/diagnostics/modes.hpp"
#include "host/diagnostics/weighted.hpp"

namespace tercet {
namespace {

constexpr double core_sds = 10;
constexpr std::size_t scale_sample = 1021;

// The points of one mode that have weight.
struct Members {
  std::vector<std::size_t> rows;
  std::vector<double> shares;  // Of the weight of all modes.
  double share = 0;
  double squared_shares = 0;
};

struct Spread {
  double center = 0;
  double sd = 0;
  double reach = 0;  // No value of the core lies farther from the centre.
  double doubt = 0;  // Of the centre, where other draws might have given another core.
};

// Sums over the values within `limit` of the median, about which they keep their precision.
struct Core {
  double limit;
  double mass = 0;
  double moment = 0;
  double squares = 0;

  void add(double offset, double share) {
    if (!(std::abs(offset) <= limit)) return;
    mass += share;
    moment += share * offset;
    squares += share * offset * offset;
  }

  double mean() const { return moment / mass; }
};

std::vector<Members> group_by_label(const PointCloud& points, std::span<const int> labels) {
  double total = 0;
  std::vector<std::size_t> counts;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] < 0) throw std::invalid_argument("mode labels start at zero");
    if (labels[row] >= std::ssize(counts)) counts.resize(labels[row] + 1);
    ++counts[labels[row]];
    total += points.weight(row);
  }
  std::vector<Members> groups(counts.size());
  for (std::size_t label = 0; label < counts.size(); ++label) {
    groups[label].rows.reserve(counts[label]);
    groups[label].shares.reserve(counts[label]);
  }
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const double share = points.weight(row) / total;
    if (!(share > 0)) continue;
    Members& members = groups[labels[row]];
    members.rows.push_back(row);
    members.shares.push_back(share);
    members.share += share;
    members.squared_shares += share * share;
  }
  return groups;
}

// Of a mode's core, which leaves out strays from far modes too small to have parts of their own.
// Its reach comes from the median distance to the median, which strays do not move.
Spread spread_of(std::span<const double> column, const Members& members,
                 std::span<const std::size_t> picks) {
  std::vector<double> sample(picks.size());
  std::ranges::transform(picks, sample.begin(),
                         [&](std::size_t i) { return column[members.rows[i]]; });
  const auto quantile = [&](double share) {
    const auto nth = sample.begin() + static_cast<std::ptrdiff_t>(share * sample.size());
    std::ranges::nth_element(sample, nth);
    return *nth;
  };
  const double median = quantile(0.5);
  for (double& value : sample) value = std::abs(value - median);
  // A normal holds `share` within `sds`.
  const auto core_from = [&](double share, double sds) {
    const double limit = core_sds * quantile(share) / sds;
    return Core{limit > 0 ? limit : std::numeric_limits<double>::infinity()};
  };
  Core core = core_from(0.5, 0.674);
  Core inner = core_from(0.35, 0.454);
  Core outer = core_from(0.65, 0.935);
  for (std::size_t i = 0; i < members.rows.size(); ++i) {
    const double offset = column[members.rows[i]] - median;
    core.add(offset, members.shares[i]);
    inner.add(offset, members.shares[i]);
    outer.add(offset, members.shares[i]);
  }
  return {median + core.mean(),
          std::sqrt(std::max(0.0, core.squares / core.mass - core.mean() * core.mean())),
          core.limit + std::abs(core.mean()), std::abs(inner.mean() - outer.mean()) / 2};
}

// The delta method: the root of sum w^2 (indicator - weight)^2.
double independent_error(const Members& members, double weight, double all_squared_shares) {
  const double outside = std::max(0.0, all_squared_shares - members.squared_shares);
  return std::sqrt((1 - weight) * (1 - weight) * members.squared_shares +
                   weight * weight * outside);
}

// The delta method again. In chains, the mode's weighted offsets form one series with zeros
// between.
double center_error(std::span<const double> column, const Members& members, const Spread& spread,
                    int chains) {
  std::vector<double> series(chains > 0 ? column.size() : 0);
  double squares = 0;
  for (std::size_t i = 0; i < members.rows.size(); ++i) {
    const double offset = column[members.rows[i]] - spread.center;
    if (std::abs(offset) > spread.reach) continue;
    // A heavy point pulls the centre onto itself, so its offset is taken from the centre without
    // it.
    const double own = std::min(members.shares[i], 0.99 * members.share);
    const double term = offset * own / (members.share - own);
    squares += term * term;
    if (chains > 0) series[members.rows[i]] = term;
  }
  if (chains == 0 || column.size() / chains < diagnostics::shortest_chain)
    return std::sqrt(squares);
  diagnostics::HalfChains halves(chains, column.size() / chains);
  halves.assign([&](std::size_t i) { return series[i]; });
  return std::sqrt(squares * column.size() / diagnostics::effective_size(halves));
}

template <class Differ>
std::size_t count_steps(std::span<const int> labels, int chains, Differ differ) {
  const std::size_t length = diagnostics::chain_length(labels.size(), chains);
  std::size_t steps = 0;
  for (std::size_t start = 0; start < labels.size(); start += length) {
    for (std::size_t i = start + 1; i < start + length; ++i) {
      steps += differ(labels[i - 1], labels[i]) ? 1 : 0;
    }
  }
  return steps;
}

// Chains that never cross only show where they started, however many there are. So the effective
// size is at most that of the independent draws that would cross as often, 2 p (1 - p) a draw.
double chain_error(std::span<const int> labels, int chains, int label, double weight) {
  const double variance = weight * (1 - weight);
  if (variance <= 0) return 0;
  const std::size_t crossings =
      count_steps(labels, chains, [&](int a, int b) { return (a == label) != (b == label); });
  double size = static_cast<double>(crossings) / (2 * variance);
  const std::size_t length = labels.size() / chains;
  if (crossings > 0 && length >= diagnostics::shortest_chain) {
    diagnostics::HalfChains halves(chains, length);
    halves.assign([&](std::size_t i) { return labels[i] == label ? 1.0 : 0.0; });
    size = std::min(size, diagnostics::effective_size(halves));
  }
  return std::sqrt(variance / std::max(size, 1.0));
}

}  // namespace

std::vector<Mode> summarize_modes(const PointCloud& points, std::span<const int> labels, int chains,
                                  ThreadPool* pool) {
  if (labels.size() != points.size()) throw std::invalid_argument("each point needs one label");
  const std::vector<Members> groups = group_by_label(points, labels);
  double all_shares = 0;
  double all_squared_shares = 0;

  for (const Members& members : groups) {
    all_shares += members.share;
    all_squared_shares += members.squared_shares;
  }

  std::vector<Mode> modes;
  for (std::size_t label = 0; label < groups.size(); ++label) {
    const Members& members = groups[label];
    if (members.rows.empty()) continue;
    Mode& mode = modes.emplace_back();
    mode.label = static_cast<int>(label);
    mode.weight = members.share / all_shares;
    const std::vector<std::size_t> picks = resample(members.shares, scale_sample, 0.5);
    const auto dim = static_cast<int>(points.parameters.size());
    mode.center = mode.center_err = mode.sd = std::vector<double>(dim);
    // Each parameter, and then the weight.
    const auto describe = [&](int i) {
      if (i == dim) {
        mode.weight_err = chains > 0 ? chain_error(labels, chains, mode.label, mode.weight)
                                     : independent_error(members, mode.weight, all_squared_shares);
        return;
      }
      const Spread spread = spread_of(points.parameters[i], members, picks);
      mode.center[i] = spread.center;
      mode.center_err[i] =
          std::hypot(center_error(points.parameters[i], members, spread, chains), spread.doubt);
      mode.sd[i] = spread.sd;
    };
    if (pool != nullptr) {
      pool->for_each(dim + 1, describe);
    } else {
      for (int i = 0; i <= dim; ++i) describe(i);
    }
  }
  std::stable_sort(modes.begin(), modes.end(),
                   [](const Mode& a, const Mode& b) { return a.weight > b.weight; });
  return modes;
}

std::vector<double> shares_by_label(const PointCloud& points, std::span<const int> labels,
                                    int count) {
  std::vector<double> shares(count);
  double total = 0;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    shares[labels[row]] += points.weight(row);
    total += points.weight(row);
  }
  for (double& share : shares) share /= total;
  return shares;
}

std::size_t count_crossings(std::span<const int> labels, int chains) {
  return chains > 0 ? count_steps(labels, chains, [](int a, int b) { return a != b; }) : 0;
}

}  // namespace tercet
