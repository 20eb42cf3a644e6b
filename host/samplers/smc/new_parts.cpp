// Where a reference's parts come from: other draws, the search's maxima, and scouts.
#include <algorithm>
#include <cmath>

#include "host/samplers/smc/adaptation.hpp"
#include "host/samplers/smc/scouts.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet::smc {
namespace {

constexpr double ordinary_log_weight = 1.4;
constexpr double log_weight_of_gap = 6;  // Up to this, a place lies along a known ridge.

// Above it, a point lies in no mode that the reference has.
double strange_log_weight(int dim) { return 4 + 0.15 * dim; }

}  // namespace

void Adaptation::add_fitted(std::vector<Particles> sets, std::span<const double> shares) {
  std::vector<std::optional<TransportMap>> maps(sets.size());
  log_.context.pool.for_each(static_cast<int>(sets.size()), [&](int k) {
    maps[k] = fit(sets[k], nullptr, sets[k].dim <= 32).map;
  });
  std::vector<Part>& parts = population_.parts;
  for (std::size_t k = 0; k < sets.size(); ++k)
    parts.push_back(
        {.map = std::move(*maps[k]), .log_mass = std::log(shares[k]), .is_settled = true});
  population_.update();
  const int dim = population_.dim();
  const i64 size = AnnealShape::state_size(dim);
  for (const int k : population_.all()) start_chains(k, spread_of(sets[k], chains_per_part()));
  // The shares are right, and the weights at the heaviest part's draws give the evidence.
  std::vector<double> log_ratios(parts[0].chains());
  for (int chain = 0; chain < parts[0].chains(); ++chain)
    log_ratios[chain] = parts[0].states[chain * size + dim + ParticleRow::log_ratio];
  const double log_z = quantile_of(log_ratios, 0.5) + parts[0].tuning.log_share - parts[0].log_mass;
  for (Part& part : parts) part.log_mass += std::max(log_z, -1e300);
  population_.update();
}

// If most of its draws would have ordinary weights.
bool Adaptation::is_covered(const Candidate& candidate, double most_log_weight) const {
  constexpr int draws = 32;
  if (population_.parts.empty()) return false;
  const double log_z = population_.log_z();
  // Laplace's estimate is the rougher, the more dimensions there are.
  if (candidate.most_log_mass() < log_z - 7 - 0.2 * population_.dim()) return true;
  if (candidate.is_rough() && !candidate.is_in_bulk)
    return candidate.log_density - population_.log_densities(candidate.map.center())[0] < log_z + 4;
  const std::vector<double> points = candidate.map.draw(draws, 1, 0);
  std::vector<double> log_weights = candidate.map.log_densities(nullptr, points);
  std::ranges::transform(log_weights, population_.log_densities(points), log_weights.begin(),
                         std::minus());
  return quantile_of(log_weights, 0.5) + std::clamp(candidate.log_mass - log_z, -3.0, 0.0) <
         most_log_weight;
}

void Adaptation::add_candidate(const Candidate& candidate, bool is_visitor) {
  const int dim = population_.dim();
  const auto k = static_cast<int>(population_.parts.size());
  const std::vector<double> points = candidate.map.draw(
      is_visitor ? fewest_chains : chains_per_part(), 0.9, population_.new_stream());
  Particles starts = {dim};
  for (std::size_t at = 0; at < points.size(); at += dim) {
    starts.append(at == 0 ? candidate.map.center() : std::span(points).subspan(at, dim));
    starts.rows.resize(starts.rows.size() + ParticleRow::size);
  }
  population_.parts.push_back({candidate.map, candidate.log_mass});
  population_.parts.back().is_visitor = is_visitor;
  population_.update();
  start_chains(k, starts);
  // Where the posterior is not normal, draws of its Laplace approximation can be far off.
  std::vector<double>& states = population_.parts[k].states;
  const i64 size = AnnealShape::state_size(dim);
  const double lowest = candidate.log_density - squared_bulk_radius(dim);
  for (i64 at = size, good = 0; at < std::ssize(states); at += size) {
    if (states[at + dim + ParticleRow::log_density] > lowest) good = at;
    if (good != at) std::copy_n(&states[good], size, &states[at]);
  }
}

// The one that would have the highest importance weight, if that is far above the usual. Its part
// starts with the heaviest part's proportions, and so narrow that it would hold all the mass.
bool Adaptation::add_summit(std::vector<Summit>& left) {
  const int dim = population_.dim();
  const double log_z = population_.log_z();
  std::vector<double> log_weights;
  log_weights.reserve(left.size());
  for (const Summit& each : left)
    log_weights.push_back(each.log_density - population_.log_densities(each.point)[0] - log_z);
  const auto highest = std::ranges::max_element(log_weights);
  if (left.empty() || !(*highest > strange_log_weight(dim)) ||
      population_.parts.size() == most_parts)
    return false;
  const auto chosen = left.begin() + (highest - log_weights.begin());
  const auto widths = std::ranges::max_element(population_.parts, {}, &Part::log_mass)->map.width();
  MapShape shape = {chosen->point, {widths.begin(), widths.end()}};
  const double log_mass =
      chosen->log_density + TransportMap(shape).log_volume() + dim * half_log_two_pi;
  for (double& each : shape.width)
    each *= std::exp(std::clamp((log_z - log_mass) / dim, -20.0, 0.0));
  add_candidate({TransportMap(shape), log_z - 5, chosen->log_density}, true);
  left.erase(chosen);
  return true;
}

// Those that have not come home by then are parts like any other.
void Adaptation::settle_visitors() {
  settle();
  for (Part& part : population_.parts) part.is_visitor = false;
}

// Only chains can tell a mode of its own from the neck of a funnel. A few go out at a time, for as
// long as they find mass.
void Adaptation::visit(std::vector<Summit> summits) {
  constexpr int per_pass = 3;
  for (double gain = infinity(); gain > least_part_weight && may_go_on();) {
    const double before = population_.log_z();
    int added = 0;
    while (added < per_pass && add_summit(summits)) ++added;
    if (added == 0) return;
    settle_visitors();
    gain = population_.log_z() - before;
  }
}

Findings Adaptation::add_candidates(const ModeSearch& search) {
  // Candidates of one ridge cover each other only once a part has spread along it. So a few heavy
  // ones are added at a time. Followers, and the last round of an incomplete search, come last.
  std::vector<const Candidate*> left;
  for (const Candidate& candidate : search.candidates) left.push_back(&candidate);
  const auto is_late = [&](const Candidate* each) {
    return !search.is_complete && !each->is_follower && each->round == search.rounds - 1;
  };
  std::stable_partition(left.begin(), left.end(), std::not_fn(is_late));
  std::stable_partition(left.begin(), left.end(), std::not_fn(&Candidate::is_follower));
  std::vector<Part>& parts = population_.parts;
  std::vector<const Candidate*> late;
  const bool has_draws = !parts.empty();
  double bar = ordinary_log_weight;
  for (std::size_t most = 6; !left.empty() && (parts.empty() || !log_.limit_reached()); most *= 2) {
    const std::size_t end = std::min(parts.size() + most, most_parts);
    if (parts.size() == end) {
      std::erase_if(left, [&](const Candidate* each) { return is_covered(*each, bar); });
      break;
    }
    const double before = population_.log_z();
    const auto is_in_batch = [&first = *left.front()](const Candidate& each) {
      return !(each.log_mass < first.log_mass - 5) && each.is_follower == first.is_follower;
    };
    for (; !left.empty() && parts.size() < end && is_in_batch(*left.front());
         left.erase(left.begin())) {
      if (is_covered(*left.front(), bar)) continue;
      // A gap along a known ridge is no sign of further modes.
      if (is_late(left.front()) && !is_covered(*left.front(), log_weight_of_gap))
        late.push_back(left.front());
      const Candidate& next = *left.front();
      // Such a candidate says no more than a summit does, and may be the neck of a known mode.
      add_candidate(next, has_draws && next.is_rough() && !next.is_in_bulk);
      added_.push_back(&next);
    }
    const bool was_full = parts.size() == end;
    settle_visitors();
    // Every part adds to the time of every call, and a ridge has no last candidate.
    if (was_full && population_.log_z() < before + 0.1) bar = log_weight_of_gap;
  }
  visit(search.summits);
  const auto share_of = [&](const std::vector<const Candidate*>& some) {
    double own = -infinity();
    double all = -infinity();
    for (const Candidate* each : some) own = log_add(own, each->log_mass);
    for (const Candidate& each : search.candidates) all = log_add(all, each.log_mass);
    return std::exp(own - all);
  };
  if (log_.limit_reached()) return {};
  if (share_of(left) > 2e-3) return {{Rule::too_many_modes, "", share_of(left), 1.0 * most_parts}};
  if (share_of(late) > 0.01 && parts.size() > 1)
    return {{Rule::search_unfinished, "", 1.0 * search.rounds}};
  return {};
}

// Whether its chains have reached a mode of the other parts.
bool Adaptation::has_come_home(const Part& visitor) const {
  if (visitor.draws.size() == 0) return false;
  const Particles some = spread_of(visitor.draws, 64);
  std::vector<double> predicted(some.size(), -infinity());
  for (const Part& part : population_.parts) {
    if (part.is_visitor) continue;
    const std::vector<double> own = part.map.log_densities(population_.priors(), some.points());
    for (std::size_t n = 0; n < own.size(); ++n)
      predicted[n] = log_add(predicted[n], part.log_mass + own[n]);
  }
  std::vector<double> log_weights = some.column(ParticleRow::log_density);
  std::ranges::transform(log_weights, predicted, log_weights.begin(), std::minus());
  return quantile_of(log_weights, 0.5) < strange_log_weight(some.dim);
}

// A part leaves its candidate behind if its chains come upon a far heavier place.
bool Adaptation::restore_abandoned() {
  const std::size_t known = population_.parts.size();
  std::erase_if(added_, [&](const Candidate* each) {
    const bool is_abandoned = !each->is_rough() && population_.parts.size() < most_parts &&
                              each->log_mass > population_.log_z() + std::log(least_part_weight) &&
                              !is_covered(*each, 4);
    if (is_abandoned) add_candidate(*each);
    return is_abandoned;
  });
  const bool has_added = population_.parts.size() > known;
  settle();
  return has_added;
}

bool Adaptation::cover_tails(bool only_traps) {
  constexpr int most_passes = 6;
  // Every part adds to the time of every call, and a funnel has no last tail.
  constexpr int most_tail_parts = 8;
  std::vector<Part>& parts = population_.parts;
  bool has_changed = false;
  for (int pass = 0; pass < most_passes && may_go_on(); ++pass) {
    const double log_z = population_.log_z();
    const std::size_t known = parts.size();
    bool has_refitted = false;
    for (const auto& [k, draws, needs_part] : find_uncovered(population_, only_traps)) {
      if (Part& part = parts[k]; !needs_part) {
        ++part.refits;
        part.tail_draws.dim = draws.dim;
        part.tail_draws.append(draws.rows);
        part.is_settled = false;
        part.rounds = std::min(part.rounds, most_rounds - 3);
        has_refitted = true;
      } else if (parts.size() < most_parts && draws.size() >= 4 * i64{draws.dim} &&
                 tail_parts_ < most_tail_parts) {
        ++tail_parts_;
        // Its chains will find its real mass.
        parts.push_back({.map = fit(draws).map, .log_mass = log_z - 5, .refits = 1});
        population_.update();
        start_chains(static_cast<int>(parts.size()) - 1, spread_of(draws, 64));
      }
    }
    has_changed |= has_refitted || parts.size() > known;
    settle();
    const auto matters = [&](const Part& part) {
      return population_.weight_of(part) > 0.1 * least_part_weight;
    };
    if (!has_refitted &&
        std::none_of(parts.begin() + std::min(known, parts.size()), parts.end(), matters))
      break;
  }
  return restore_abandoned() || has_changed;
}

}  // namespace tercet::smc
