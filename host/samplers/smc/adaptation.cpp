#include "host/samplers/smc/adaptation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/samplers/smc/scouts.hpp"
#include "host/stats/agreement.hpp"
#include "host/stats/log_sum.hpp"
#include "host/stats/modes.hpp"

namespace tercet::smc {
namespace {

constexpr int most_rounds = 24;
constexpr double ordinary_log_weight = 1.4;
constexpr double log_weight_of_gap = 6;  // Up to this, a place lies along a known ridge.

// Above it, a point lies in no mode that the reference has.
double strange_log_weight(int dim) { return 4 + 0.15 * dim; }

// A chain far below the others is stuck, or still on its way. It starts again from another.
void replace_stragglers(Part& part) {
  const int dim = part.map.dim();
  const i64 size = AnnealShape::state_size(dim);
  std::vector<double> levels(part.chains());
  for (int chain = 0; chain < part.chains(); ++chain)
    levels[chain] = part.states[chain * size + dim + ParticleRow::log_density];
  const double middle = quantile_of(levels, 0.5);
  const double lowest = middle - 8 * (quantile_of(levels, 0.8) - middle) - 10;
  for (int chain = 0, donor = 0; chain < part.chains(); ++chain) {
    if (levels[chain] >= lowest) continue;
    do donor = (donor + 1) % part.chains();
    while (levels[donor] < middle);
    std::copy_n(&part.states[donor * size], size, &part.states[chain * size]);
  }
}

// They lie both among the draws that are fitted and among those held out.
Particles with_tail_draws(const Part& part) {
  if (part.tail_draws.size() == 0) return part.draws;
  const Particles some = spread_of(part.tail_draws, static_cast<int>(part.draws.size() / 24));
  Particles all = {some.dim};
  for (i64 k = 0; k < some.size(); ++k) {
    if (k / 8 % 4 != 0) all.append(some.row(k));
  }
  all.append(part.draws.rows);
  for (i64 k = 0; k < some.size(); ++k) {
    if (k / 8 % 4 == 0) all.append(some.row(k));
  }
  return all;
}

}  // namespace

int Adaptation::chains_per_part() const {
  const bool is_frugal = log_.context.settings.frugal.value_or(false);
  return is_frugal || population_.parts.size() > 3 ? 64 : 128;
}

FittedMap Adaptation::fit(const Particles& draws, const TransportMap* earlier,
                          bool tries_frame) const {
  const Prior* priors = population_.priors();
  return fit_map(priors, unrolled(priors, draws), draws.dim, earlier, tries_frame);
}

bool Adaptation::may_go_on() const { return log_.calls() < most_calls && !log_.limit_reached(); }

void Adaptation::start_chains(int k, const Particles& starts) {
  population_.parts[k].states = population_.evaluate(starts, population_.has_gradient());
  population_.update();
}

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

void Adaptation::add_candidate(const Candidate& candidate) {
  const int dim = population_.dim();
  const auto k = static_cast<int>(population_.parts.size());
  const std::vector<double> points =
      candidate.map.draw(chains_per_part(), 0.9, population_.new_stream());
  Particles starts = {dim};
  for (std::size_t at = 0; at < points.size(); at += dim) {
    starts.append(at == 0 ? candidate.map.center() : std::span(points).subspan(at, dim));
    starts.rows.resize(starts.rows.size() + ParticleRow::size);
  }
  population_.parts.push_back({candidate.map, candidate.log_mass});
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
  add_candidate({TransportMap(shape), log_z - 5, chosen->log_density});
  population_.parts.back().is_visitor = true;
  left.erase(chosen);
  return true;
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
    settle();
    for (Part& part : population_.parts) part.is_visitor = false;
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
      add_candidate(*left.front());
      added_.push_back(left.front());
    }
    const bool was_full = parts.size() == end;
    settle();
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

void Adaptation::judge_round(Part& part) const {
  const int dim = population_.dim();
  const std::vector<double> log_ratios = part.draws.column(ParticleRow::log_ratio);
  const double spread = (quantile_of(log_ratios, 0.84) - quantile_of(log_ratios, 0.16)) / 2;
  part.between = share_between_chains(part.draws, part.chains());
  FittedMap fit =
      this->fit(with_tail_draws(part), &part.map, spread > 0.4 || part.tail_draws.size() > 0);
  // The mean of ln w exceeds ln Z by the divergence of the map from the posterior.
  const double earlier_log_mass = part.log_mass;
  part.log_mass = quantile_of(log_ratios, 0.5) + part.tuning.log_share -
                  std::clamp(fit.gain, 0.0, spread * spread);
  const double misfit = std::max(0.0, spread * spread - 2 * std::max(fit.gain, 0.0));
  const bool has_gained = fit.gain > 0.15 + 0.05 * spread * spread;
  if (fit.gain > 0.01) part.map = std::move(fit.map);

  int& moves = part.tuning.moves;
  // A better map may mend the mixing by itself, and a part that is still spreading cannot mix.
  const bool is_spreading =
      population_.weight_of(part) < 0.05 && part.log_mass > earlier_log_mass + 0.2 && moves >= 4;
  // Where most jumps succeed, the fault is in the tails, which scouts will mend sooner.
  const bool has_bulk = part.tuning.jump_share >= 0.5 && moves >= 8 && part.between < 0.6;
  if (!part.has_mixed() && !is_spreading && !has_bulk &&
      !(fit.gain > 0.3 * spread * spread && part.rounds % 2 == 0))
    moves = std::min(2 * moves, population_.weight_of(part) < 0.05 ? 32 : 1024);
  if (part.between * part.length < 2) moves = std::max(1, moves / 2);
  const bool may_grow = part.draws.size() < std::clamp(100 * dim, 1024, 8192);
  const bool grows = may_grow && misfit > 0.5 && part.between < 0.5;
  if (grows) part.length *= 2;
  // The further a part is from mattering, the faster its mass must rise, and the sooner.
  const double deficit = std::log(least_part_weight) + population_.log_z() - part.log_mass;
  const bool has_risen = part.log_mass > part.most_log_mass + std::max(0.3, deficit / 8);
  // Chains that lie closer together than their first map says overrate its mass.
  const bool was_overrated = part.rounds == 1 && part.log_mass < part.most_log_mass - 1;
  part.idle_rounds = part.rounds == 0 || was_overrated || has_risen ? 0 : part.idle_rounds + 1;
  if (part.idle_rounds == 0) part.most_log_mass = part.log_mass;
  const int patience = part.has_mixed() || deficit > 10 + 0.2 * dim ? 1 : 3;
  const bool stays_light = deficit > 0 && part.idle_rounds >= patience;
  part.is_settled = ++part.rounds >= most_rounds || stays_light ||
                    ((part.has_mixed() || has_bulk) && !has_gained && !grows);
  if (!part.is_settled) replace_stragglers(part);
}

// Chains that do not mix may lie in several modes.
void Adaptation::split(int k) {
  std::vector<Part>& parts = population_.parts;
  const Particles draws = parts[k].draws;
  const std::vector<double> points = unrolled(population_.priors(), draws);
  std::vector<std::vector<double>> columns(draws.dim, std::vector<double>(draws.size()));
  for (std::size_t at = 0; at < points.size(); ++at)
    columns[at % draws.dim][at / draws.dim] = points[at];
  const PointCloud cloud = {{columns.begin(), columns.end()}, {}};
  const ModePartition partition(cloud);
  if (partition.size() == 1 || partition.size() > 4 || parts.size() + partition.size() > most_parts)
    return;
  const std::vector<int> labels = partition.label(cloud).values.download();
  std::vector<Particles> sets(partition.size(), {draws.dim});
  for (i64 row = 0; row < draws.size(); ++row) sets[labels[row]].append(draws.row(row));
  if (std::ranges::any_of(sets,
                          [&](const Particles& set) { return set.size() < draws.size() / 16; }))
    return;
  const Part whole = parts[k];
  for (std::size_t label = 0; label < sets.size(); ++label) {
    const Particles& set = sets[label];
    Part part = {fit(set).map, whole.log_mass + std::log(1.0 * set.size() / draws.size())};
    part.rounds = whole.rounds;
    label == 0 ? void(parts[k] = std::move(part)) : parts.push_back(std::move(part));
    population_.update();
    start_chains(label == 0 ? k : static_cast<int>(parts.size()) - 1,
                 spread_of(set, whole.chains()));
  }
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

// Drops the parts of no weight, and those whose draws the others explain as well.
void Adaptation::prune() {
  std::vector<Part>& parts = population_.parts;
  for (auto k = std::ssize(parts) - 1; k > 0; --k) {
    if (parts[k].is_visitor && has_come_home(parts[k])) parts.erase(parts.begin() + k);
  }
  const double heaviest = std::ranges::max(parts, {}, &Part::log_mass).log_mass;
  std::erase_if(parts, [&](const Part& part) {
    const double margin = part.is_settled ? 12 : infinity();
    return part.rounds > 0 && part.log_mass < heaviest - margin - 0.1 * population_.dim();
  });
  population_.update();
  for (auto k = std::ssize(parts) - 1; k >= 0 && parts.size() > 1; --k) {
    const Part& part = parts[k];
    if (part.draws.size() == 0) continue;
    const std::vector<double> points = spread_of(part.draws, 64).points();
    const std::vector<double> own = part.map.log_densities(population_.priors(), points);
    const std::vector<double> all = population_.log_densities(points);
    double responsibility = 0;
    for (std::size_t n = 0; n < own.size(); ++n)
      responsibility += std::exp(own[n] + part.tuning.log_share - all[n]) / 64;
    if (responsibility > 0.15) continue;
    parts.erase(parts.begin() + k);
    population_.update();
  }
}

void Adaptation::settle() {
  std::vector<Part>& parts = population_.parts;
  while (may_go_on()) {
    PartList open = population_.all();
    std::erase_if(open, [&](int k) { return parts[k].is_settled; });
    if (open.empty()) return;
    log_.context.report("fitting the reference", 1.0 * parts[open[0]].rounds / most_rounds);
    population_.tune(open);
    int length = 0;
    for (const int k : open) length = std::max(length, parts[k].length);
    population_.advance(open, length);
    if (log_.limit_reached()) return;
    log_.context.pool.for_each(static_cast<int>(open.size()), [&](int k) {
      parts[open[k]].length = length;
      judge_round(parts[open[k]]);
    });
    population_.update();
    for (const int k : open) {
      if (parts[k].between > 0.5 && parts[k].tuning.moves >= 8 && !parts[k].is_settled) split(k);
    }
    prune();
  }
}

void Adaptation::widen() {
  for (Part& part : population_.parts) {
    if (population_.weight_of(part) < least_part_weight) continue;
    part.is_settled = false;
    part.rounds = std::min(part.rounds, most_rounds - 4);
    if (part.chains() * part.length < 8192) part.length *= 2;
  }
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
