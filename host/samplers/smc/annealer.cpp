#include "host/samplers/smc/annealer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/samplers/outputs.hpp"
#include "host/samplers/unconstrained.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet::smc {
namespace {

constexpr int most_stages = 4096;
constexpr int most_attempts = 5;
// What a run settles for when the default ESS costs too much.
constexpr double modest_ess = 2.5 * least_ess;
// To pass its rules, a run may spend so many times the budget for the default ESS.
constexpr double most_budgets = 8;

}  // namespace

Annealer::Annealer(RunContext& context, std::string name)
    : log(context, std::move(name)), context_(context) {
  adaptation.most_calls = most_budgets * context.call_budget(context.target.has_gradient);
}

std::optional<int> Annealer::choose_stages(int least) {
  std::vector<Part>& parts = population.parts;
  bool is_tuned = false;
  for (int stages = least; stages <= most_stages && !log.limit_reached();) {
    if (stages > 1 && !std::exchange(is_tuned, true)) population.tune(population.all());
    const double calls_per_draw = 1 + (stages - 1) * population.calls_per_move();
    if (log.calls() + 3 * modest_ess * calls_per_draw > adaptation.most_calls && stages > 1) break;
    const int count = 64 * std::max<int>(stages == 1 ? 12 : 4, static_cast<int>(parts.size()));
    const Particles pilot = population.anneal(population.new_stream(), 0, count, stages);
    const auto [weights, log_sum] = normalize(pilot.column(ParticleRow::log_ratio));
    // The efficiency that the same paths would have with the right shares.
    std::vector<double> sums(parts.size());
    std::vector<double> squares(parts.size());
    for (int k = 0; k < count; ++k) {
      sums[pilot.label(k)] += weights[k];
      squares[pilot.label(k)] += weights[k] * weights[k];
    }
    double root_of_cost = 0;
    for (const int k : population.all())
      root_of_cost += std::sqrt(squares[k] * count * parts[k].tuning.share);
    const double efficiency = log_sum > -infinity() ? 1 / (root_of_cost * root_of_cost) : 0;
    // Among many parameters, each draw that is kept costs much memory.
    if (efficiency > (population.dim() > 200 ? 0.5 : stages == 1 ? 0.12 : 0.25)) {
      for (const int k : population.all()) {
        // A part whose chains rated it higher may only have been unlucky.
        const double log_mass = log_sum + std::log(sums[k] / count);
        parts[k].log_mass =
            std::max(log_mass, std::min(parts[k].log_mass - 3, log_sum - std::log(count) - 3));
      }
      population.update();
      calls_per_effective_draw_ = calls_per_draw / efficiency;
      return stages;
    }
    stages = stages == 1 ? 6 : stages * (efficiency > 0.1 ? 2 : 4);
  }
  return std::nullopt;
}

AnnealedSample Annealer::sample(int stages, ImportanceGoal goal, double calls) {
  const bool with_gradient = population.has_gradient() && stages > 1;
  if (calls < infinity()) {
    const double affordable =
        std::min(calls, log.calls_within_limits()) / calls_per_effective_draw_;
    goal.ess = std::min(goal.ess, std::max(modest_ess, affordable));
  }
  const double calls_per_draw = 1 + (stages - 1) * population.calls_per_move();
  // The same in a longer run, which can then recall the launches of a shorter one.
  const int per_launch =
      64 * static_cast<int>(std::clamp(
               std::min(log.calls_per_launch(with_gradient) / calls_per_draw, 2048.0) / 64, 1.0,
               context_.settings.frugal.value_or(false) ? 8.0 : 32.0));
  const u64 stream = population.new_stream();
  AnnealedSample drawn = {{{population.dim()}}, stages};
  ImportanceSample weights(host_device());
  Particles& particles = drawn.weighted.particles;
  draw_by_importance(
      context_, goal, weights,
      [&](int /*count*/) {
        // A GPU, or many cores, need more at once.
        const int count = particles.size() < 1 << 17 || stages > 1 ? per_launch : 1 << 15;
        const Particles more = population.anneal(stream, particles.size(), count, stages);
        // Growing costs a copy, so there is room for the usual shortfall from the start.
        if (particles.size() == 0)
          particles.rows.reserve(std::llround(1.5 * weights.planned_draws) * particles.width());
        particles.append(more.rows);
        append(weights.log_weights, more.column(ParticleRow::log_ratio));
      },
      [&] { return log.limit_reached(); });
  drawn.weighted.log_total = weights.log_z + std::log(weights.size());
  drawn.log_z = weights.log_z;
  drawn.log_z_err = weights.log_z_err;
  drawn.ess = weights.ess;
  drawn.pareto_k = weights.pareto_k;
  drawn.is_uneven = weights.is_uneven;
  drawn.findings = weights.findings;
  return drawn;
}

bool Annealer::note_heavy_draws(const Particles& all) {
  constexpr std::size_t most = 16;
  std::vector<double> log_ratios = all.column(ParticleRow::log_ratio);
  double bar = solution_.log_z + 2;
  std::erase_if(log_ratios, [&](double each) { return !(each > bar); });
  if (log_ratios.size() > most) bar = quantile_of(log_ratios, 1 - 1.0 * most / log_ratios.size());
  for (i64 k = 0; k < all.size(); ++k) {
    if (!(all.at(k, ParticleRow::log_ratio) >= bar)) continue;
    Particles& heavy = population.parts[all.label(k)].heavy_draws;
    heavy.dim = all.dim;
    heavy.append(all.row(k));
  }
  return !log_ratios.empty();
}

ChainParticles Annealer::run_chains(double ess) {
  constexpr int first_length = 16;
  constexpr double least_part_ess = 250;
  std::vector<Part>& parts = population.parts;
  const double most_calls =
      log.calls() +
      std::min(0.5 * context_.call_budget(population.has_gradient()), log.calls() + 50 * ess);
  // Chains that do not mix are better served by a better reference.
  const double most_unmixed_calls = std::min(2 * log.calls(), adaptation.most_calls);
  PartList open = population.all();
  population.tune(open);
  population.advance(open, first_length);
  while (!log.limit_reached()) {
    context_.report("checking by chains", 0.5);
    context_.pool.for_each(static_cast<int>(open.size()), [&](int k) {
      Part& part = parts[open[k]];
      part.between = share_between_chains(part.draws, part.chains());
    });
    // The worst of many features overstates the share between chains by about this much.
    constexpr double noise = 1.4;
    int length = 0;
    std::erase_if(open, [&](int k) {
      Part& part = parts[k];
      const double wanted = std::max(least_part_ess, part.tuning.share * ess);
      const double shortfall =
          std::max(wanted * part.between / (noise * part.chains()), part.between / 0.2);
      if (shortfall <= 1 || population.weight_of(part) < least_part_weight ||
          log.calls() > (part.has_mixed() ? most_calls : most_unmixed_calls))
        return true;
      const double made = static_cast<double>(part.draws.size()) / part.chains();
      if (part.between * made > 6 && part.draws.size() >= 2048)
        part.tuning.moves = std::min(2 * part.tuning.moves, 4096);
      length =
          std::max(length, static_cast<int>(made * std::clamp(1.1 * shortfall - 1, 0.25, 1.0)));
      return made >= 1024;
    });
    if (open.empty()) break;
    population.advance(open, length, true);
  }
  ChainParticles chains = {{population.dim()}};
  for (int first = 0; const Part& part : parts) {
    if (!part.has_mixed() && population.weight_of(part) < least_part_weight) continue;
    chains.particles.append(part.draws.rows);
    for (i64 k = 0; k < part.draws.size(); ++k)
      chains.chain.push_back(first + static_cast<int>(k * part.chains() / part.draws.size()));
    first += part.chains();
  }
  return chains;
}

// All of those with the highest plain weights are taken, since a lost tail would be among them.
void Annealer::weigh(ChainParticles& chains, int stages, i64 first) {
  Particles& all = chains.particles;
  std::vector<i64> order(all.size() - first);
  std::iota(order.begin(), order.end(), first);
  const auto count = std::min<i64>(std::ssize(order),
                                   stages == 1 ? 4096 : 384 + 128 * std::ssize(population.parts));
  const i64 highest = count < std::ssize(order) ? count / 4 : 0;
  std::ranges::partial_sort(order, order.begin() + highest, std::greater(),
                            [&](i64 k) { return std::pair(all.at(k, ParticleRow::log_ratio), k); });
  std::sort(order.begin() + highest, order.end());
  const i64 rest = std::ssize(order) - highest;
  const auto row_of = [&](i64 k) {
    return order[k < highest ? k
                             : highest + (2 * (k - highest) + 1) * rest / (2 * (count - highest))];
  };
  Particles some = {all.dim};
  for (i64 k = 0; k < count; ++k) {
    some.append(all.row(row_of(k)));
    some.at(k, ParticleRow::label) = std::max(some.label(k), 0);
  }
  const std::vector<double> log_ratios = population.anneal_back(some, stages);
  chains.strata.assign(all.size(), 1);
  for (i64 k = 0; k < all.size(); ++k) all.at(k, ParticleRow::log_ratio) = not_applicable;
  for (i64 k = 0; k < std::ssize(log_ratios); ++k) {
    all.at(row_of(k), ParticleRow::log_ratio) = log_ratios[k];
    if (k >= highest) chains.strata[row_of(k)] = 1.0 * rest / (count - highest);
  }
}

Result Annealer::summarize(const ChainParticles& chains, Findings findings) {
  const Particles& all = solution_.weighted.particles;
  Particles kept = {all.dim};
  std::vector<double> weights;
  for (i64 k = 0; k < all.size(); ++k) {
    const double weight =
        std::exp(all.at(k, ParticleRow::log_ratio) - solution_.weighted.log_total);
    if (!(weight > negligible_weight)) continue;
    kept.append(all.row(k));
    weights.push_back(weight);
  }
  // With no usable weight, the chains' own points are all that there is to show.
  for (const Part& part : population.parts) {
    for (i64 chain = 0; solution_.ess == 0 && chain < part.chains(); ++chain) {
      kept.append(
          std::span(part.states).subspan(chain * AnnealShape::state_size(all.dim), all.width()));
      weights.push_back(part.tuning.share / part.chains());
    }
  }
  Draws draws = draws_of(context_, kept);
  draws.set_weights({host_device(), weights});
  Result result = summarize_weighted_draws(context_, std::move(draws), std::move(findings));
  result.sampler = Sampler::smc;
  if (context_.target.has_evidence() && solution_.ess > 0) {
    result.log_z = solution_.log_z;
    result.log_z_err = solution_.log_z_err;
  }
  const std::size_t parts = population.parts.size();
  result.method = fmt::format("{} {} from a reference of {} part{}", all.size(),
                              solution_.stages > 1
                                  ? fmt::format("draws annealed in {} stages", solution_.stages)
                                  : "importance draws",
                              parts, parts > 1 ? "s" : "");
  result.statistics.insert(result.statistics.end(),
                           {{"pareto_k", solution_.pareto_k}, {"stages", 1.0 * solution_.stages}});
  result.importance_draws = chains.chain.empty() ? 0 : all.size();
  return result;
}

Result Annealer::solve() {
  ImportanceGoal goal = importance_goal(context_.settings);
  goal.is_wish = false;  // sample() weighs that itself, in a way that a resumed run repeats.
  const std::vector<std::string> names = context_.target.names();
  std::optional<Result> best;
  int stages = 1;
  adaptation.settle();
  adaptation.cover_tails(true);
  for (int attempt = 1;; ++attempt) {
    const std::optional<int> chosen = choose_stages(stages);
    if (!chosen && best) break;
    stages = chosen.value_or(1);
    context_.mark_warmed_up();
    if (!chosen) {
      solution_ = sample(1, {least_ess, infinity(), 0.1}, infinity());
      context_.mark_sampled();
      return summarize({}, {log.limit_reached().value_or(Finding{Rule::no_reference})});
    }
    goal.has_chains = attempt > 1;
    solution_ = sample(stages, goal,
                       context_.has_goal()
                           ? infinity()
                           : 0.5 * context_.call_budget(population.has_gradient() && stages > 1));
    bool has_heavy = note_heavy_draws(solution_.weighted.particles);
    const bool is_hopeless = solution_.is_uneven && attempt == 1 && solution_.findings.empty();
    ChainParticles chains =
        is_hopeless ? ChainParticles{{population.dim()}}
                    : run_chains(std::clamp(solution_.ess / 4 - 500, least_ess, 5000.0));
    if (stages > 1 && !is_hopeless) weigh(chains, stages);
    context_.mark_sampled();
    has_heavy |= note_heavy_draws(chains.particles);
    Findings findings = solution_.findings;
    if (const auto limit = log.limit_reached(); limit && findings.empty()) findings = {*limit};
    if (!findings.empty()) return summarize({}, findings);

    const bool has_mixed = std::ranges::all_of(population.parts, [&](const Part& part) {
      return part.has_mixed() || population.weight_of(part) < least_part_weight;
    });
    if (const auto disagreement =
            find_disagreement(solution_.weighted, chains, population.priors(), names)) {
      findings = {*disagreement};
    } else if (solution_.is_uneven || !has_mixed) {
      findings = {{Rule::no_reference}};
    }
    Result result = summarize(chains, findings);
    const double widening =
        is_hopeless ? infinity() : widen_by_chains(context_, solution_.weighted, chains, result);
    const bool is_dear = log.calls() > context_.call_budget(population.has_gradient());
    const bool passes =
        result.findings.empty() && (widening < attempt * most_widening || attempt > 2 || is_dear);
    // Its heaviest draws may lead scouts to a tail that no draw reached.
    if (passes && (!has_heavy || is_dear || attempt > 2 || !adaptation.cover_tails(true)))
      return result;
    if (!best || result.findings.empty() || !best->findings.empty()) best = std::move(result);
    if (attempt == most_attempts || log.calls() > adaptation.most_calls) break;
    if (passes) continue;
    if (!is_hopeless) adaptation.widen();
    adaptation.settle();
    // Among many parameters, scouts' draws are too few to mend a map.
    adaptation.cover_tails(population.dim() > 32);
    if (attempt > 1 || population.dim() > 16) stages = stages == 1 ? 6 : 3 * stages;
  }
  return std::move(*best);
}

double widen_by_chains(RunContext& context, const WeightedParticles& weighted,
                       const ChainParticles& chains, Result& result) {
  const ErrorWeights weights(weighted, chains);
  Draws draws = draws_of(context, chains.particles);
  const int dim = draws.dim();
  for (int i = 0; i < dim; ++i) {
    const Prior& prior = context.target.parameters[i].prior;
    if (!prior.periodic) continue;
    for (double& value : draws.parameter(i)) value = prior.wrap(value, result.marginals[i].mean);
  }
  const Draws outputs = context.target.record ? compute_outputs(context, draws) : Draws();
  result.error_floors.resize(dim + outputs.dim());
  context.pool.for_each(dim + outputs.dim(), [&](int i) {
    result.error_floors[i] =
        weights.floor_for(i < dim ? draws.parameter(i) : outputs.parameter(i - dim));
  });
  result.log_z_err = std::hypot(result.log_z_err, weights.lost_share());
  double factor = 1;
  for (int i = 0; i < dim; ++i) {
    const Marginal& own = result.marginals[i];
    // Where the sd rests on a few draws, its floor is as noisy.
    const bool has_sd = own.mcse_sd < 3 * own.mcse;
    factor = std::max({factor, has_sd ? result.error_floors[i].mcse / own.mcse : 0,
                       has_sd ? result.error_floors[i].mcse_sd / own.mcse_sd : 0});
  }
  return factor;
}

}  // namespace tercet::smc
