#include "host/app/merge/pool_rows.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tercet {
namespace {

// A run's draws are shuffled, so its first few are a fair sample, and none need be repeated.
RowPlan plan_independent(std::span<Constituent> parts) {
  const bool weighed =
      std::ranges::all_of(parts, [](const Constituent& part) { return bool(part.evidence()); });
  double top = -infinity();
  for (const Constituent& part : parts) top = weighed ? std::max(top, part.log_z.value) : 0;
  RowPlan plan;
  for (Constituent& part : parts) {
    const double kept = weighed ? std::exp(part.log_z.value - top) : 1;
    part.kept_length = std::llround(kept * part.draws().length());
    plan.length += part.kept_length * part.draws().chains;
  }
  return plan;
}

// The pieces of one chain count as independent, so each must span many autocorrelation times.
bool can_cut(const Constituent& part, i64 length) {
  const SavedTable& draws = part.draws();
  double ess = infinity();
  for (const Marginal& marginal : part.marginals) {
    if (marginal.ess_bulk > 0) ess = std::min(ess, marginal.ess_bulk);
  }
  const double tau = std::max(1.0, static_cast<double>(draws.rows()) / ess);
  return draws.length() < 2 * length || static_cast<double>(length) >= least_steps_per_tau * tau;
}

// Of the runs' own lengths, the one that keeps the most draws. The longest always serves.
i64 best_length(std::span<const Constituent> parts) {
  std::pair<i64, i64> best = {0, 0};
  for (const Constituent& candidate : parts) {
    const i64 length = candidate.draws().length();
    if (length == best.second) continue;
    i64 kept = 0;
    for (const Constituent& part : parts)
      kept += part.draws().chains * (part.draws().length() / length * length);
    const auto allows = [&](const Constituent& part) { return can_cut(part, length); };
    if (std::pair(kept, length) > best && std::ranges::all_of(parts, allows)) best = {kept, length};
  }
  return best.second;
}

RowPlan plan_chains(std::span<Constituent> parts) {
  RowPlan plan = {0, best_length(parts), 0};
  bool alike = true;
  int common = 0;
  for (Constituent& part : parts) {
    const auto pieces = static_cast<int>(part.draws().length() / plan.length);
    part.kept_length = pieces * plan.length;
    if (pieces == 0) continue;
    plan.chains += pieces * part.draws().chains;
    const int group = std::max(part.chains_per_group, 1);
    alike = alike && (common == 0 || group == plan.chains_per_group);
    plan.chains_per_group = group;
    common = std::gcd(common, part.draws().chains);
  }
  if (!alike) plan.chains_per_group = common;
  return plan;
}

SavedTable pool_draws(std::span<const Constituent> parts, const RowPlan& plan,
                      const std::string& file) {
  const SavedTable& first = parts[0].tables.at(file);
  SavedTable pooled = {file, first.names, {}, plan.chains};
  for (std::size_t i = 0; i < first.names.size(); ++i) {
    std::vector<double>& column = pooled.columns.emplace_back();
    column.reserve(plan.chains * plan.length);
    for (const Constituent& part : parts) {
      const SavedTable& table = part.tables.at(file);
      const i64 piece = std::min(plan.length, part.kept_length);
      // The walkers of an ensemble stay side by side.
      for (i64 start = 0; start < part.kept_length; start += piece) {
        for (int chain = 0; chain < table.chains; ++chain) {
          const auto begin = table.columns[i].begin() + chain * table.length() + start;
          column.insert(column.end(), begin, begin + piece);
        }
      }
    }
  }
  return pooled;
}

// At each level the merged run has the live points of all the runs.
SavedTable pool_dead_points(std::span<const Constituent> parts, const std::string& file) {
  const SavedTable& first = parts[0].tables.at(file);
  enum : std::size_t { log_like, log_like_birth, log_weight, log_volume, live_points, count };
  const std::size_t own = first.names.size() - count;
  struct Death {
    double level;
    const SavedTable* table;
    i64 row;
  };
  std::vector<Death> deaths;
  double live_at_level = 0;
  for (const Constituent& part : parts) {
    const SavedTable* table = &part.tables.at(file);
    live_at_level += table->columns[own + live_points][0];
    for (i64 row = 0; row < table->length(); ++row)
      deaths.push_back({std::fmax(table->columns[own + log_like][row], -infinity()), table, row});
  }
  std::ranges::stable_sort(deaths, {}, &Death::level);

  SavedTable pooled = {file, first.names, {}};
  pooled.columns.resize(first.names.size());
  double volume = 0;
  double live = 0;
  for (std::size_t k = 0; k < deaths.size(); ++k) {
    const auto [level, table, row] = deaths[k];
    // Ties all die before any is replaced.
    live = k > 0 && level == deaths[k - 1].level ? live - 1 : live_at_level;
    const std::vector<double>& counts = table->columns[own + live_points];
    live_at_level += (row + 1 < table->length() ? counts[row + 1] : 0) - counts[row];
    for (std::size_t i = 0; i < own + log_weight; ++i)
      pooled.columns[i].push_back(table->columns[i][row]);
    const double log_width = volume + (live > 1 ? std::log(-std::expm1(-1 / live)) : 0);
    pooled.columns[own + log_weight].push_back(level + log_width);
    pooled.columns[own + log_volume].push_back(volume -= 1 / live);
    pooled.columns[own + live_points].push_back(live);
  }
  return pooled;
}

}  // namespace

RowPlan plan_rows(std::span<Constituent> parts) {
  const bool has_chains =
      std::ranges::any_of(parts, [](const Constituent& part) { return part.chains_per_group > 0; });
  const RowPlan plan = has_chains ? plan_chains(parts) : plan_independent(parts);
  for (Constituent& part : parts) {
    part.share = static_cast<double>(part.kept_length * part.draws().chains) /
                 static_cast<double>(plan.chains * plan.length);
  }
  return plan;
}

decltype(RunRecord::tables) pool_tables(std::span<const Constituent> parts, const RowPlan& plan) {
  decltype(RunRecord::tables) pooled;
  for (const auto& [file, first] : parts[0].tables) {
    bool is_common = true;
    for (const Constituent& part : parts)
      is_common =
          is_common && part.tables.contains(file) && part.tables.at(file).names == first.names;
    if (is_common)
      pooled[file] =
          first.chains > 0 ? pool_draws(parts, plan, file) : pool_dead_points(parts, file);
  }
  return pooled;
}

}  // namespace tercet
