// The rounds in which parts are fitted, split and dropped.
#include "host/samplers/smc/adaptation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/stats/agreement.hpp"
#include "host/stats/log_sum.hpp"
#include "host/stats/modes.hpp"

namespace tercet::smc {
namespace {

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
  return is_frugal || population_.parts.size() > 3 ? fewest_chains : 2 * fewest_chains;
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

// With log weights of this sd, an importance sample needs exp(sd^2) times its ESS. A frame is tried
// unless its fit would take longer than the excess. The times are nominal, so that a seed repeats.
bool Adaptation::may_frame_pay(double spread, i64 draws) const {
  constexpr double least_spread = 0.4;
  constexpr int most_quickly_framed_parameters = 16;
  constexpr double fit_seconds_per_value = 1.3e-6;
  constexpr double summary_seconds_per_value = 1e-7;
  const RunContext& context = log_.context;
  const int dim = population_.dim();
  const double excess_seconds =
      default_ess * std::expm1(spread * spread) *
      (context.target.nominal_seconds(false) + summary_seconds_per_value * dim);
  return spread > least_spread &&
         (dim <= most_quickly_framed_parameters || context.settings.frugal.value_or(false) ||
          excess_seconds > fit_seconds_per_value * draws * dim);
}

void Adaptation::judge_round(Part& part) const {
  const int dim = population_.dim();
  const std::vector<double> log_ratios = part.draws.column(ParticleRow::log_ratio);
  const double spread = (quantile_of(log_ratios, 0.84) - quantile_of(log_ratios, 0.16)) / 2;
  part.between = share_between_chains(part.draws, part.chains());
  FittedMap fit = this->fit(with_tail_draws(part), &part.map,
                            may_frame_pay(spread, part.draws.size()) || part.tail_draws.size() > 0);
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

}  // namespace tercet::smc
