#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/base/refuse.hpp"
#include "host/samplers/chain_run.hpp"
#include "host/samplers/hamiltonian/run.hpp"
#include "host/samplers/hamiltonian/warmup.hpp"
#include "host/samplers/running_summary.hpp"

namespace tercet {
namespace {

constexpr int default_max_depth = 10;
constexpr double most_share_at_max_depth = 0.01;  // Any more slow the mixing, and earn a note.
constexpr double default_target_accept = 0.8;
constexpr std::array raised_targets = {0.9, 0.95, 0.99};
constexpr double most_values_of_hmc = 1 << 24;  // 128 MiB. A longer run is thinned.

// More than 512 chains are too short for the usual R-hat. They form 128 superchains, or the next
// number that divides them.
int chains_per_superchain(int chains) {
  constexpr int most_lone_chains = 512;
  for (int groups = 128; chains > most_lone_chains && groups <= most_lone_chains; ++groups) {
    if (chains % groups == 0) return chains / groups;
  }
  return 1;
}

// Stan's defaults, but for 2,000 draws.
HamiltonianPlan classic_plan(const Settings& settings) {
  return {.sampler = Sampler::nuts,
          .chains = settings.chains.value_or(4),
          .chains_per_superchain = 1,
          .first_phase = WarmupPhase::stan_initial,
          .warmup = settings.warmup.value_or(1000),
          .draws = settings.ess ? settings.draws : settings.draws.value_or(2000),
          .metric = settings.metric,
          .max_depth = settings.max_depth.value_or(default_max_depth),
          .target_accept = settings.target_accept.value_or(default_target_accept),
          .retunes = false,
          .can_curve = false};
}

HamiltonianPlan pooled_plan(const RunContext& context, Sampler sampler) {
  // So many chains, of so many warm-up draws, estimate a metric well. Fewer chains take longer.
  constexpr int usual_chains = 32;
  constexpr int usual_warmup = 120;
  constexpr double ess_per_chain = 1500;  // Warm-up is then a small part of each chain.
  const Settings& settings = context.settings;
  const bool will_thin =
      sampler == Sampler::hmc && !settings.draws &&
      settings.ess_target() * context.target.values_per_draw() > most_values_of_hmc;
  const int chains = settings.chains.value_or(chains_for_target(
      context, ess_per_chain, will_thin ? fewest_summarized_chains : usual_chains));
  // Hierarchical models nearly always need a raised target, and raising it later discards draws.
  const bool is_hierarchical = std::ranges::any_of(
      context.target.parameters,
      [](const Parameter& each) { return each.hidden && each.prior.kind != PriorKind::uniform; });
  return {
      .sampler = sampler,
      .chains = chains,
      .chains_per_superchain = chains_per_superchain(chains),
      .first_phase = WarmupPhase::approach,
      .warmup = settings.warmup.value_or(usual_warmup * std::clamp(usual_chains / chains, 1, 8)),
      .draws = settings.draws,
      .metric = settings.metric,
      .max_depth = settings.max_depth.value_or(default_max_depth),
      .target_accept = settings.target_accept.value_or(is_hierarchical ? raised_targets.front()
                                                                       : default_target_accept),
      .retunes = !settings.target_accept && !settings.draws,
      .can_curve = sampler != Sampler::hmc && context.dim() >= 2 &&
                   context.dim() <= most_curved_parameters && !has_periodic(context.target)};
}

class HamiltonianSource final : public ChainSource {
 public:
  HamiltonianSource(RunContext& context, const HamiltonianPlan& plan)
      : context_(context),
        plan_(plan),
        chains_(context, plan.chains, plan.chains_per_superchain),
        warmup_(context, plan, chains_) {}

  int chains() const override { return chains_.full_count(); }
  int chains_per_group() const override { return chains() / chains_.superchains(); }
  // A GPU's launch lasts as long as its slowest chain, and longer slices even the chains out.
  int draws_per_slice() const override {
    return context_.device().is_host() ? ChainSource::draws_per_slice() : 128;
  }
  int traits() const override { return context_.keeps_details() ? trait_count : 1; }
  // A run that did not ask for HMC keeps all the draws that NUTS would have.
  std::optional<double> most_kept_values() const override {
    if (!chains_.is_hmc()) return std::nullopt;
    return plan_.sampler == Sampler::hmc ? most_values_of_hmc : 0.5 * max_stored_values;
  }
  double calls_per_draw() const override { return warmup_.gradients_per_draw(); }
  void warm_up() override { warmup_.run(); }

  void serialize(Fields& fields) override {
    fields("chains", chains_);
    fields("warmup", warmup_);
    fields("draws_tallied", draws_);
    fields("acceptance_sum", total_.acceptance);
    fields("gradients", total_.gradients);
    fields("divergences", total_.divergences);
    fields("depth_limit_hits", total_.depth_limit_hits);
  }

  void advance(int draws, const DrawSink& sink) override {
    const ChainTally tally = chains_.advance(draws, {plan_.max_depth}, sink);
    total_.acceptance += tally.acceptance;
    total_.gradients += tally.gradients;
    total_.divergences += tally.divergences;
    total_.depth_limit_hits += tally.depth_limit_hits;
    draws_ += 1.0 * draws * chains();
  }

  bool retune() override {
    if (!plan_.retunes) return false;
    const auto* higher = std::ranges::upper_bound(raised_targets, warmup_.target_accept());
    const double target = higher != raised_targets.end() ? *higher : raised_targets.back();
    // At the first target, or under a curve, even a tenth of the divergences that fail a run mark
    // a tail that chains enter too seldom.
    const bool is_strict = higher == raised_targets.begin() || chains_.is_curved();
    const bool fails = diverges(total_.divergences, draws_, is_strict ? 0.1 : 1);
    // Where steps must be this short, a curve or a common trajectory length does not suit the
    // tails. Either is given up, unless the user named it.
    const bool gives_up = fails && target == raised_targets.back();
    if (gives_up && chains_.is_curved() && !plan_.metric) {
      warmup_.drop_curve(target);
    } else if (gives_up && chains_.is_hmc() && plan_.sampler != Sampler::hmc) {
      chains_.use_nuts();
      warmup_.retarget(target);
    } else if (fails && target > warmup_.target_accept()) {
      warmup_.retarget(target);
    } else {
      return false;
    }
    total_ = {};
    draws_ = 0;
    return true;
  }

  void describe(Result& result) {
    const auto length = static_cast<int>(std::lround(draws_ / chains()));
    const int warmup = chains_.iterations_done() - length;
    result.method = fmt::format("{} chains of {} warm-up + {} draws, {} metric", chains(), warmup,
                                length, metric_names[static_cast<int>(chains_.metric().kind)]);
    if (chains_per_group() > 1)
      result.method += fmt::format(", in {} superchains", chains_.superchains());
    result.sampler =
        chains_.is_hmc() || plan_.sampler == Sampler::hmc ? Sampler::hmc : Sampler::nuts;
    result.step_sizes.assign(chains_.step_sizes().begin(), chains_.step_sizes().end());
    // Rounded, since the last bits of its sum depend on how the draws were sliced.
    const double acceptance = std::round(1e6 * total_.acceptance / draws_) / 1e6;
    result.statistics.insert(result.statistics.begin(),
                             {{"acceptance", acceptance},
                              {"target_accept", warmup_.target_accept()},
                              {"step_size", chains_.step_sizes()[0]},
                              {"gradients_per_draw", total_.gradients / draws_},
                              {"divergences", static_cast<double>(total_.divergences)},
                              {"warmup", static_cast<double>(warmup)},
                              {"max_depth", static_cast<double>(plan_.max_depth)},
                              {"depth_limit_hits", static_cast<double>(total_.depth_limit_hits)}});
    if (chains_.is_hmc())
      result.statistics.push_back({"trajectory_length", chains_.trajectory_length()});
    judge_divergences(total_.divergences, draws_, remedy_for_divergences(), result.findings);
    if (plan_.metric == MetricKind::curved && !chains_.is_curved())
      result.notes.emplace_back("The warm-up's draws were too few to fit a curve. Raise --warmup.");
    if (total_.depth_limit_hits > most_share_at_max_depth * draws_) {
      result.notes.push_back(
          fmt::format("{:.0f}% of the trajectories stopped at --max-depth {}, which slows mixing.",
                      100 * total_.depth_limit_hits / draws_, plan_.max_depth));
    }
  }

 private:
  Remedy remedy_for_divergences() const {
    if (warmup_.target_accept() >= raised_targets.back()) return Remedy::other_sampler;
    return plan_.can_curve && !chains_.is_curved() ? Remedy::curved_metric : Remedy::usual;
  }

  const RunContext& context_;
  const HamiltonianPlan& plan_;
  HamiltonianChains chains_;
  Warmup warmup_;
  ChainTally total_;
  double draws_ = 0;
};

void check_stayed(const StartingMode& mode, Result& result) {
  result.notes.emplace_back(
      "The chains started in one mode, and the result describes that mode alone.");
  for (std::size_t i = 0; i < mode.center.size(); ++i) {
    if (std::abs(result.marginals[i].mean - mode.center[i]) < 3 * mode.sd[i]) continue;
    result.findings.push_back({Rule::left_starting_mode});
    return;
  }
}

}  // namespace

Result run_hamiltonian(RunContext& context, Sampler sampler) {
  const Settings& settings = context.settings;
  const HamiltonianPlan plan =
      settings.classic ? classic_plan(settings) : pooled_plan(context, sampler);
  require_storable(context, plan.chains, plan.draws);
  if (plan.metric == MetricKind::curved && !plan.can_curve) {
    refuse(
        "--metric curved is for 2 to {} parameters, none of them periodic, under NUTS. Leave out "
        "--metric.",
        most_curved_parameters);
  }
  HamiltonianSource source(context, plan);
  Result result = run_chains(context, "nuts", source, plan.draws);
  source.describe(result);
  if (settings.start) check_stayed(*settings.start, result);
  return result;
}

}  // namespace tercet
