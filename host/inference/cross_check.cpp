#include "host/inference/cross_check.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "host/samplers/smc/annealer.hpp"
#include "host/samplers/unconstrained.hpp"
#include "host/stats/extremes.hpp"
#include "host/stats/log_sum.hpp"
#include "host/stats/mixture/mixture.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/strata.hpp"

namespace tercet {
namespace {

constexpr double lightest_mode = 1e-3;

// Some of a result's draws, on the host.
struct Excerpt {
  Particles particles;
  std::vector<int> groups = {};  // Of chains' draws, rising. Different groups are independent.
  std::vector<int> modes = {};   // The labels of the result's own modes.
};

// Importance draws are independent, so their first rows will do. Chains' rows are spread evenly,
// and few chains are cut into stretches.
Excerpt excerpt_of(const Target& target, Result& result) {
  constexpr i64 fewest_groups = 64;
  const Draws& draws = result.draws;
  const i64 most =
      draws.device().is_host() ? std::clamp(8'000'000 / target.dim(), 12000, 40000) : 12000;
  const i64 count = std::min(draws.count(), most);
  const bool is_weighted = !draws.weights().empty();
  const i64 per_group = std::max(result.chains_per_group, 1);
  const i64 stretches = std::clamp<i64>(fewest_groups * per_group / draws.chains(), 1,
                                        std::max<i64>(1, draws.length() / 50));
  const auto group_of = [&](u32 row) {
    return static_cast<int>(row / draws.length() / per_group * stretches +
                            row % draws.length() * stretches / draws.length());
  };
  std::vector<u32> rows(count);
  for (i64 k = 0; k < count; ++k) {
    const double place = count == draws.count() ? 0.5 : std::fmod(k * std::numbers::phi, 1.0);
    rows[k] = is_weighted && result.importance_draws > 0
                  ? k
                  : static_cast<u32>((k + place) * draws.count() / count);
  }
  if (!is_weighted) std::ranges::stable_sort(rows, {}, group_of);
  Excerpt excerpt = {particles_of(target, draws, rows)};
  for (i64 k = 0; k < count && !is_weighted; ++k) excerpt.groups.push_back(group_of(rows[k]));
  excerpt.modes.assign(count, result.modes.front().label);
  if (result.modes.size() > 1) {
    const Draws some = draws.take(list_of(Buffer<u32>(draws.device(), rows)));
    excerpt.modes = mode_map_of(target, result).label(some.cloud()).values.download();
  }
  return excerpt;
}

class CrossCheck {
 public:
  CrossCheck(RunContext& context, bool may_replace, Result& result)
      : context_(context),
        may_replace_(may_replace),
        result_(result),
        names_(context.target.names()),
        own_calls_(static_cast<double>(context.calls())),
        excerpt_(excerpt_of(context.target, result)),
        annealer_(context, "cross-check") {}

  bool run() {
    const bool has_failed = !result_.findings.empty();
    const double most_calls = annealer_.adaptation.most_calls;
    // An answer that has passed its own rules is checked at a cost like its own. Most of that is
    // kept for the comparison.
    const auto allow = [&](double share) {
      if (has_failed) return;
      annealer_.adaptation.most_calls =
          std::max(share * own_calls_, 5 / context_.target.nominal_seconds(true));
    };
    allow(0.25);
    fit_modes(has_failed);
    const Findings unseen = context_.mode_search
                                ? annealer_.adaptation.add_candidates(*context_.mode_search)
                                : Findings();
    if (!has_failed) annealer_.adaptation.cover_tails(true);
    allow(2);
    std::optional<Finding> doubt;
    if (has_failed) {
      doubt = result_.findings.front();
    } else {
      doubt = is_weighted() ? doubt_of_weights() : doubt_of_chains();
    }
    // SMC's whole budget is for an answer of its own. A second hearing may cost as the first could.
    double& allowed = annealer_.adaptation.most_calls;
    allowed = may_replace_ ? most_calls : std::min(most_calls, annealer_.log.calls() + allowed);
    const bool has_second = has_failed || !doubt || doubt->rule != Rule::no_reference;
    if (const auto limit = annealer_.log.limit_reached()) {
      result_.findings.push_back(*limit);
    } else if (doubt && has_second) {
      settle(*doubt);
    }
    annealer_.log.finish();
    result_.findings.insert(result_.findings.end(), unseen.begin(), unseen.end());
    return has_second;
  }

 private:
  // Where SMC may take over, a false alarm costs only time.
  double false_alarms() const { return may_replace_ ? 0.01 : rare_false_alarms; }
  bool is_weighted() const { return excerpt_.groups.empty(); }
  std::vector<smc::Part>& parts() { return annealer_.population.parts; }
  double run_ess() const { return Worst(result_.marginals).ess_bulk.value; }

  // Chains keep their second half out of the fit, since weights would flatter the draws in it.
  void fit_modes(bool has_failed) {
    const Particles& all = excerpt_.particles;
    const int dim = all.dim;
    fitted_rows_ = is_weighted() || has_failed ? all.size() : all.size() / 2;
    std::vector<Particles> sets;
    std::vector<double> shares;
    for (const Mode& mode : result_.modes) {
      std::vector<i64> rows;
      std::vector<double> log_weights;
      for (i64 k = 0; k < fitted_rows_; ++k) {
        if (excerpt_.modes[k] != mode.label) continue;
        rows.push_back(k);
        log_weights.push_back(all.at(k, ParticleRow::log_ratio));
      }
      const std::vector<double> weights = normalize(log_weights).weights;
      const double size = rows.empty() ? 0 : kish_ess(weights);
      const bool is_needed = sets.empty() && !rows.empty();
      if (!is_needed && (size < 20 + 4 * dim || sets.size() == smc::most_parts / 2)) continue;
      Particles& set = sets.emplace_back(Particles{dim});
      const auto count =
          static_cast<std::size_t>(std::clamp<double>(size, 16, std::clamp(100 * dim, 2000, 8000)));
      for (const std::size_t pick : resample(weights, count, 0.5)) set.append(all.row(rows[pick]));
      shares.push_back(mode.weight);
      fitted_modes_.push_back(mode.label);
    }
    annealer_.adaptation.add_fitted(std::move(sets), shares);
    for (smc::Part& part : parts()) part.is_settled = !has_failed;
  }

  // Labelled by the reference's parts. Draws in modes that are too light to fit may be left out.
  Particles labelled(bool leaves_out) {
    Particles particles = excerpt_.particles;
    annealer_.population.draw_labels(particles);
    for (i64 k = 0; k < particles.size(); ++k) {
      // Each angle goes on its part's own turn.
      const std::span<const double> center = parts()[particles.label(k)].map.center();
      for (int i = 0; i < particles.dim; ++i) {
        double& x = particles.rows[k * particles.width() + i];
        if (annealer_.population.priors()[i].periodic)
          x = center[i] + std::remainder(x - center[i], two_pi);
      }
      if (leaves_out && std::ranges::count(fitted_modes_, excerpt_.modes[k]) == 0)
        particles.at(k, ParticleRow::label) = -1;
    }
    return particles;
  }

  // For a check, which may cost a part of what the answer did.
  std::optional<smc::AnnealedSample> draw_sample(double ess) {
    const std::optional<int> stages = annealer_.choose_stages(1);
    if (!stages) return std::nullopt;
    const double calls = std::max(0.3 * own_calls_, 0.1 / context_.target.nominal_seconds(false));
    // Annealed weights scatter by their paths alone, which the chains measure on the way back.
    return annealer_.sample(*stages, {.ess = ess, .has_chains = *stages > 1 && !is_weighted()},
                            calls);
  }

  // A part that the answer lacks or underrates. The weight of those too light to count goes into
  // the errors of the modes' weights.
  std::optional<Finding> doubt_of_shares(std::span<const Estimate> truths,
                                         std::span<const Estimate> shares) {
    const double limit =
        allowed_errors_for(static_cast<double>(truths.size()) / false_alarms(), 32);
    // Even a light mode can hold much of an sd, so SMC takes over for less than fails a run.
    const double least = may_replace_ ? std::max(0.1 * lightest_mode, 3 / run_ess())
                                      : std::max(lightest_mode, 10 / run_ess());
    double unseen = 0;
    for (std::size_t k = 0; k < truths.size(); ++k) {
      const auto [truth, error] = truths[k];
      if (shares[k].value < 0.25 * truth) {
        unseen += truth;
        if (truth - 2 * error > least) return missed_mode(parts()[k], truth);
      }
      const double errors =
          (truth - shares[k].value) / std::hypot(error, shares[k].error, 3 / run_ess());
      if (errors > limit) return Finding{Rule::methods_disagree, "", errors, limit, {}, {"weight"}};
    }
    for (Mode& mode : result_.modes)
      mode.weight_err = std::hypot(mode.weight_err, unseen * mode.weight);
    return std::nullopt;
  }

  Finding missed_mode(const smc::Part& part, double weight) const {
    Finding finding = {Rule::missed_mode, "", weight, lightest_mode};
    for (int i = 0; i < std::min(context_.dim(), 3); ++i) {
      finding.figures.push_back(value_at(context_.target.parameters[i].prior, Space::unconstrained,
                                         part.map.center()[i]));
      finding.words.push_back(names_[i]);
    }
    return finding;
  }

  std::optional<Finding> judge_chains_by(const smc::AnnealedSample& sample) {
    const auto count = static_cast<int>(parts().size());
    ChainParticles chains = {labelled(false), excerpt_.groups};
    if (auto doubt =
            doubt_of_shares(part_shares(sample.weighted, count), part_shares(chains, count)))
      return doubt;
    chains.particles = labelled(true);
    annealer_.weigh(chains, sample.stages, fitted_rows_);
    if (auto doubt = find_disagreement(sample.weighted, chains, annealer_.population.priors(),
                                       names_, false_alarms()))
      return doubt;
    if (const bool has_lost_tail = widen_by_weights(sample);
        sample.is_uneven || (has_lost_tail && may_replace_))
      return Finding{Rule::methods_disagree, "", not_applicable, not_applicable, {}, {"tail"}};
    if (may_replace_ && context_.target.has_evidence()) {
      result_.log_z = sample.log_z;
      result_.log_z_err =
          std::hypot(sample.log_z_err, ErrorWeights(sample.weighted, chains).lost_share());
    }
    return std::nullopt;
  }

  // Says whether much of some sd lies where the chains never went.
  bool widen_by_weights(const smc::AnnealedSample& sample) {
    const WeightedParticles& weighted = sample.weighted;
    const Draws drawn = draws_of(context_, weighted.particles);
    const Draws of_chains = draws_of(context_, excerpt_.particles);
    const std::vector<double> weights =
        normalize(weighted.particles.column(ParticleRow::log_ratio)).weights;
    const bool is_whole = of_chains.count() == result_.draws.count();
    std::vector<char> has_lost(context_.dim());
    result_.error_floors.assign(context_.dim(), {});
    context_.pool.for_each(context_.dim(), [&](int i) {
      if (context_.target.parameters[i].prior.periodic) return;
      const Marginal& own = result_.marginals[i];
      // An excerpt's range says nothing of a run that is worth far more draws.
      if (!is_whole && own.ess_bulk > 2.0 * of_chains.count()) return;
      const ChainErrors errors(drawn.parameter(i), weights, of_chains.parameter(i),
                               std::max(own.ess_bulk, own.ess_tail));
      result_.error_floors[i] = errors.floor;
      // One lucky path is extreme in some coordinate, if there are many.
      const double lost = errors.lost_sd - (sample.stages > 1 ? errors.largest_loss : 0);
      // Where the sd rests on a few draws, no method would do better.
      has_lost[i] = static_cast<char>(own.mcse_sd < 3 * own.mcse && lost > 2 * own.mcse_sd);
    });
    return std::ranges::count(has_lost, 1) > 0;
  }

  std::optional<Finding> doubt_of_chains() {
    if (const auto sample =
            draw_sample(std::clamp(run_ess(), 2000.0, context_.target.smooth ? 5000 : default_ess)))
      return judge_chains_by(*sample);
    // Without weights, a mode that the chains lack is judged by its own chains' estimate.
    for (std::size_t k = fitted_modes_.size(); k < parts().size(); ++k) {
      const double weight = 1 / (1 + std::exp(parts()[0].log_mass - parts()[k].log_mass));
      if (weight > notable_mode_weight) return missed_mode(parts()[k], weight);
    }
    return Finding{Rule::no_reference};
  }

  std::optional<Finding> doubt_of_weights() {
    const Draws& draws = result_.draws;
    WeightedParticles weighted = {labelled(false), 0,
                                  weigh(draws.device(), draws.weights()).largest};
    if (const auto count = static_cast<int>(parts().size()); count > 1) {
      const auto sample = draw_sample(std::clamp(run_ess() / 4, 2000.0, 5000.0));
      if (!sample)
        return Finding{Rule::methods_disagree, "", not_applicable, not_applicable, {}, {"weight"}};
      if (auto doubt =
              doubt_of_shares(part_shares(sample->weighted, count), part_shares(weighted, count)))
        return doubt;
      weighted.particles = labelled(true);
    }
    ChainParticles chains = annealer_.run_chains(
        std::clamp(run_ess() / 4, least_ess, context_.target.smooth ? 2000 : 5000.0));
    weigh_by_proposal(chains.particles);
    if (auto doubt = find_disagreement(weighted, chains, annealer_.population.priors(), names_,
                                       false_alarms()))
      return doubt;
    const double widening =
        result_.proposal ? smc::widen_by_chains(context_, weighted, chains, result_) : 1;
    if (widening < smc::most_widening) return std::nullopt;
    return Finding{Rule::methods_disagree, "", not_applicable, not_applicable, {}, {"tail"}};
  }

  // The normalised weight that each draw would have had among the result's.
  void weigh_by_proposal(Particles& draws) const {
    constexpr int tasks = 16;
    const i64 stride = (draws.size() / 12000) | 1;
    context_.pool.for_each(tasks, [&](int task) {
      std::vector<i64> rows;
      std::vector<double> quantiles;
      for (i64 k = task * draws.size() / tasks; k < (task + 1) * draws.size() / tasks; ++k) {
        draws.at(k, ParticleRow::log_ratio) = not_applicable;
        if (!result_.proposal || k % stride != 0) continue;
        rows.push_back(k);
        for (int i = 0; i < draws.dim; ++i) {
          const Prior& prior = context_.target.parameters[i].prior;
          quantiles.push_back(prior.to_unit(prior.from_unconstrained(draws.point(k)[i]).natural));
        }
      }
      if (rows.empty()) return;
      for (auto row = rows.begin();
           const double log_proposal : result_.proposal->log_densities(quantiles)) {
        draws.at(*row, ParticleRow::log_ratio) = draws.at(*row, ParticleRow::log_like) -
                                                 log_proposal - result_.log_z -
                                                 std::log(result_.importance_draws);
        ++row;
      }
    });
  }

  // The fault may lie with the check, so chains that the user named get a second hearing.
  void settle(const Finding& doubt) {
    const bool had_passed = result_.findings.empty();
    for (smc::Part& part : parts()) part.is_settled &= part.rounds > 0;
    Result solved = annealer_.solve();
    std::optional<Finding> left = doubt;
    if (had_passed && !may_replace_ && solved.findings.empty())
      left = judge_chains_by(annealer_.solution());
    if (!left) return;
    if (may_replace_ && (solved.findings.empty() || is_weighted() || had_passed)) {
      solved.overruled = {*left};
      solved.dead_points = std::move(result_.dead_points);
      solved.deaths = std::move(result_.deaths);
      for (const Statistic& each : result_.statistics) {
        if (is_weighted() && std::isnan(solved.statistic(each.name)))
          solved.statistics.push_back(each);
      }
      result_ = std::move(solved);
    } else if (had_passed) {
      result_.findings.push_back(*left);
    }
  }

  RunContext& context_;
  bool may_replace_;
  Result& result_;
  std::vector<std::string> names_;
  double own_calls_;
  Excerpt excerpt_;
  smc::Annealer annealer_;
  i64 fitted_rows_ = 0;
  std::vector<int> fitted_modes_;
};

}  // namespace

bool cross_check(RunContext& context, bool may_replace, Result& result) {
  bool has_second = false;
  // Its batches are too small to fill a GPU.
  context.prefer_host(
      [&](RunContext& local) { has_second = CrossCheck(local, may_replace, result).run(); });
  return has_second;
}

}  // namespace tercet
