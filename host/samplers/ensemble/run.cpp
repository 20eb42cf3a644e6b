#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/chain_run.hpp"
#include "host/samplers/ensemble/walkers.hpp"
#include "host/samplers/samplers.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

constexpr int usual_walkers = 32;
constexpr int classic_warmup = 1500;
constexpr int classic_draws = 4500;
// Below this share of effective draws, a mixture's jumps are accepted too seldom to help.
constexpr double least_jump_efficiency = 0.02;

MoveMix choose_moves(const Settings& settings, const Survey* survey) {
  if (settings.classic) return {.stretch = 1};
  const bool jumps = survey != nullptr && survey->proposal.efficiency() > least_jump_efficiency;
  // Stretches also draw in stragglers, which differential evolution leaves behind.
  return {.stretch = 0.15, .leap = 0.1, .jump = jumps ? 0.3 : 0};
}

class EnsembleSource final : public ChainSource {
 public:
  EnsembleSource(RunContext& context, const Survey* survey, int ensembles, int walkers)
      : context_(context),
        settings_(context.settings),
        mix_(choose_moves(settings_, survey)),
        walkers_(context, ensembles, walkers, mix_,
                 mix_.jump > 0 ? survey->proposal.mixture() : Mixture{}) {
    if (settings_.tempering.value_or(false)) walkers_.start_tempering();
    warm_up();
    warmup_steps_ = walkers_.steps();
    walkers_.take_acceptance();
    context.mark_warmed_up();
  }

  int chains() const override { return walkers_.count(); }
  int chains_per_group() const override { return walkers_.per_ensemble(); }
  void advance(int draws, const DrawSink& sink) override { walkers_.advance(draws, thin_, sink); }
  int draws_per_slice() const override {
    return std::max(1, 16 * ChainSource::draws_per_slice() / (thin_ * walkers_.rungs()));
  }

  double length_needed(const Worst& worst) const override {
    return least_steps_per_tau * worst.tau.value;
  }

  void describe(Result& result) {
    const double steps = walkers_.steps() - warmup_steps_;
    const WorstFigure tau = Worst(result.marginals).tau;
    std::string moves = settings_.classic ? "stretch move" : "mixed moves";
    if (is_tempered()) {
      moves += fmt::format(", {} temperatures", walkers_.rungs());
    } else if (mix_.jump > 0) {
      moves += " with mode jumps";
    }
    result.method = fmt::format("{} x {} walkers, {} warm-up + {} steps, 1 in {} kept, {}",
                                walkers_.ensembles(), walkers_.per_ensemble(), warmup_steps_, steps,
                                thin_, moves);
    result.statistics = {{"acceptance", walkers_.take_acceptance()},
                         {"autocorrelation_time", tau.value * thin_},
                         {"temperatures", static_cast<double>(walkers_.rungs())}};
    if (steps < least_steps_per_tau * tau.value * thin_) {
      result.findings.push_back(
          {fmt::format("{} steps are fewer than {} autocorrelation times of {} (each at least "
                       "{:.0f} steps).",
                       steps, least_steps_per_tau, context_.target.judged_names()[tau.parameter],
                       std::min(tau.value * thin_, steps)),
           result.findings.empty() ? "Run longer chains." : result.findings.front().advice});
    }
    // The last walker of a mode has no partner to leap away with, so light modes come out heavy.
    if (has_modes(result.modes) && !reaches_empty_modes() && result.findings.empty()) {
      result.findings.push_back(
          {"The draws lie in several modes, and these moves can neither empty nor refill one.",
           "Use --tempering on without --classic, or --sampler auto."});
    }
  }

 private:
  bool is_tempered() const { return walkers_.rungs() > 1; }
  bool reaches_empty_modes() const { return is_tempered() || mix_.jump > 0; }

  void warm_up() {
    if (settings_.classic || settings_.warmup)
      return warm_up_for(settings_.warmup.value_or(classic_warmup));
    const Draws block = warm_up_until_mixed();
    if (settings_.tempering || !context_.target.is_proper() || context_.limit_reached()) return;
    if ((reaches_empty_modes() && mixed_) || ModePartition(block.cloud()).size() == 1) return;
    walkers_.start_tempering();
    warm_up_until_mixed();
  }

  void warm_up_for(int total) {
    for (int done = 0, block = 16; done < total && !context_.limit_reached();
         block = std::min(2 * block, 512)) {
      walkers_.advance(std::min(block, total - done), 1);
      done = static_cast<int>(walkers_.steps());
      if (is_tempered() && 2 * done < total) walkers_.adapt_ladder();
      context_.report("warm-up", static_cast<double>(done) / total);
    }
  }

  // Doubles a block of steps until it spans 16 autocorrelation times, and returns the last one.
  // Neighbouring steps are much alike and diagnostics cost more than steps do, so the run then
  // keeps about 1.5 draws per tau. The ladder stays as it was in that block.
  Draws warm_up_until_mixed() {
    constexpr int length = 48;
    constexpr int taus_per_block = 16;
    const int thinnest = 32 * context_.dim();
    Draws block(context_.dim(), chains(), 0, context_.backend.memory());
    thin_ = mix_.jump > 0 ? context_.dim() : 2 * context_.dim();
    walkers_.advance(length, thin_);
    for (;; thin_ *= 2) {
      if (is_tempered()) walkers_.adapt_ladder();
      block.resize(0);
      extend(context_, *this, block, length, "warm-up");
      const double tau = Worst(summarize_draws(context_, block, chains_per_group())).tau.value;
      mixed_ = tau * taus_per_block <= length;
      if (mixed_ || thin_ >= thinnest || context_.limit_reached()) {
        thin_ = static_cast<int>(std::clamp<double>(tau * thin_ / 1.5, 1, thin_));
        return block;
      }
    }
  }

  RunContext& context_;
  const Settings& settings_;
  MoveMix mix_;
  Walkers walkers_;
  int thin_ = 1;
  bool mixed_ = false;
  u32 warmup_steps_ = 0;
};

}  // namespace

Result run_ensemble(RunContext& context, const Survey* survey) {
  const Settings& settings = context.settings;
  // Each half must span the space, or the other half is confined to a plane.
  const int fewest = 2 * (context.dim() + 1);
  const int walkers = settings.walkers.value_or(
      std::min(std::max(usual_walkers, 2 * fewest), EnsembleJob::max_walkers));
  if (walkers < fewest || walkers > EnsembleJob::max_walkers || walkers % 2 != 0) {
    throw InputError(fmt::format("--walkers {}: give an even number from {} to {} for this model.",
                                 walkers, fewest, EnsembleJob::max_walkers));
  }
  if (settings.tempering.value_or(false)) require_proper(context.target, "--tempering on");
  const int ensembles = settings.chains.value_or(
      settings.classic ? 1 : std::max(4, chains_for_target(context, 150, 1) / walkers));
  const std::optional<int> length = fixed_length(settings, classic_draws);
  require_storable(context, i64{ensembles} * walkers, length);
  EnsembleSource source(context, survey, ensembles, walkers);
  Result result = run_chains(context, source, length);
  result.sampler = Sampler::ensemble;
  source.describe(result);
  return result;
}

}  // namespace tercet
