#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/base/refuse.hpp"
#include "host/samplers/chain_block.hpp"
#include "host/samplers/chain_run.hpp"
#include "host/samplers/chain_summary.hpp"
#include "host/samplers/ensemble/run.hpp"
#include "host/samplers/ensemble/walkers.hpp"
#include "host/samplers/jump_proposal.hpp"

namespace tercet {
namespace {

constexpr int usual_walkers = 32;
constexpr int warmup_block_length = 48;
constexpr int taus_per_block = 16;
// Below this share of effective draws, a mixture's jumps are accepted too seldom to help.
constexpr double least_jump_efficiency = 0.02;
// Above this share, most jumps are accepted, and each is worth several steps.
constexpr double good_jump_efficiency = 0.5;

MoveMix choose_moves(const EnsembleChoices& choices, const JumpProposal* search) {
  if (choices.is_stretch_only) return {.stretch = 1};
  const double efficiency = search != nullptr ? search->proposal.efficiency() : 0;
  // Several modes get fewer jumps and so a longer run, in which light ones are visited more often.
  if (efficiency > good_jump_efficiency && search->has_one_mode)
    return {.stretch = 0.02, .leap = 0.02, .jump = 0.9};
  // Stretches also draw in stragglers, which differential evolution leaves behind.
  return {.stretch = 0.15, .leap = 0.1, .jump = efficiency > least_jump_efficiency ? 0.3 : 0};
}

bool mostly_jumps(const MoveMix& mix) { return mix.jump > 0.5; }

class EnsembleSource final : public ChainSource {
 public:
  EnsembleSource(RunContext& context, const JumpProposal* search, int ensembles, int walkers)
      : context_(context),
        settings_(context.settings),
        choices_(ensemble_choices(settings_)),
        mix_(choose_moves(choices_, search)),
        walkers_(context, ensembles, walkers, mix_,
                 mix_.jump > 0 ? search->proposal.on_device() : Mixture{}),
        block_(context, *this) {}

  void serialize(Fields& fields) override {
    constexpr std::array<std::string_view, 5> phase_names = {"start", "counting", "settling",
                                                             "measuring", "done"};
    fields("walkers", walkers_);
    fields("phase", phase_, phase_names);
    fields("thin", thin_);
    fields("warmup_steps", warmup_steps_);
    fields("warmup_draws", block_);
    fields.require(thin_ > 0);
  }

  void warm_up() override {
    if (phase_ == Phase::done) return;
    if (phase_ == Phase::start) {
      walkers_.start();
      if (settings_.tempering.value_or(false)) walkers_.start_tempering();
      phase_ = Phase::counting;
      if (!choices_.warmup) settle();
    }
    if (phase_ == Phase::counting) warm_up_for(choices_.warmup.value_or(0));
    while (phase_ != Phase::done) {
      block_.fill("warm-up");
      phase_ == Phase::settling ? measure() : judge_block();
    }
    block_.clear();
    warmup_steps_ = walkers_.steps();
    walkers_.take_acceptance();
  }

  int chains() const override { return walkers_.count(); }
  int traits() const override { return 1; }
  double calls_per_draw() const override { return thin_ * walkers_.rungs(); }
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
    std::string moves = choices_.is_stretch_only ? "stretch move" : "mixed moves";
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
    judge_autocorrelation(context_.target.judged_names()[tau.parameter], steps, tau.value * thin_,
                          result.findings);
    // The last walker of a mode has no partner to leap away with, so light modes come out heavy.
    if (has_modes(result.modes) && !reaches_empty_modes() && result.findings.empty()) {
      result.findings.push_back({Rule::unrefilled_modes});
    }
  }

 private:
  enum class Phase { start, counting, settling, measuring, done };

  bool is_tempered() const { return walkers_.rungs() > 1; }
  bool reaches_empty_modes() const { return is_tempered() || mix_.jump > 0; }

  // A warm-up of fixed length runs in blocks that double from 16 steps to 512.
  void warm_up_for(int total) {
    for (auto done = static_cast<int>(walkers_.steps());
         done < total && !context_.limit_reached();) {
      // The ladder adapts after each block, so then the blocks must not follow the clock.
      const i64 longest =
          is_tempered() ? 512 : std::clamp<i64>(context_.calls_per_launch() / chains(), 1, 512);
      walkers_.advance(std::min({done + 16, static_cast<int>(longest), total - done}), 1);
      done = static_cast<int>(walkers_.steps());
      if (is_tempered() && 2 * done < total) walkers_.adapt_ladder();
      context_.report("warm-up", static_cast<double>(done) / total);
    }
    phase_ = Phase::done;
  }

  void open_block(Phase phase) {
    phase_ = phase;
    block_.clear();
    block_.plan(warmup_block_length);
  }

  void settle() {
    thin_ = mix_.jump > 0 ? context_.dim() : 2 * context_.dim();
    if (mostly_jumps(mix_) && !is_tempered()) thin_ = 1;
    open_block(Phase::settling);
  }

  void measure() {
    if (is_tempered()) walkers_.adapt_ladder();
    open_block(Phase::measuring);
  }

  // The steps of a block double until it spans 16 autocorrelation times. Neighbouring steps are
  // much alike and diagnostics cost more than steps do, so the run then keeps about 1.5 draws per
  // tau. The ladder stays as it was in that block.
  void judge_block() {
    const bool stopped = context_.limit_reached().has_value();
    const double tau = Worst(summarize_draws(context_, block_.draws, chains_per_group())).tau.value;
    const bool mixed = tau * taus_per_block <= warmup_block_length;
    if (!mixed && thin_ < 32 * context_.dim() && !stopped) {
      thin_ *= 2;
      return measure();
    }
    thin_ = static_cast<int>(std::clamp<double>(tau * thin_ / 1.5, 1, thin_));
    phase_ = Phase::done;
    if (stopped || settings_.tempering || is_tempered() || !context_.target.is_proper()) return;
    // Tempering starts if the walkers lie in several modes and jumps do not mix them.
    if ((reaches_empty_modes() && mixed) || !shows_modes(context_, block_.draws)) return;
    walkers_.start_tempering();
    settle();
  }

  RunContext& context_;
  const Settings& settings_;
  EnsembleChoices choices_;
  MoveMix mix_;
  Walkers walkers_;
  ChainBlock block_;  // Of the warm-up.
  Phase phase_ = Phase::start;
  int thin_ = 1;
  u32 warmup_steps_ = 0;
};

}  // namespace

Result run_ensemble(RunContext& context) {
  const Settings& settings = context.settings;
  const EnsembleChoices choices = ensemble_choices(settings);
  const JumpProposal* search = context.jumps.get();
  // Each half of an ensemble must span the space, or the other half is confined to a plane.
  const int fewest = 2 * (context.dim() + 1);
  if (fewest > EnsembleJob::max_walkers) {
    refuse("an ensemble spans at most {} parameters, and this model has {}. Use --sampler nuts.",
           EnsembleJob::max_walkers / 2 - 1, context.dim());
  }
  const int walkers = settings.walkers.value_or(
      std::min(std::max(usual_walkers, 2 * fewest), EnsembleJob::max_walkers));
  if (walkers < fewest || walkers > EnsembleJob::max_walkers || walkers % 2 != 0) {
    refuse("--walkers {}: give an even number from {} to {} for this model.", walkers, fewest,
           EnsembleJob::max_walkers);
  }
  if (settings.tempering.value_or(false)) require_proper(context.target, "--tempering on");
  // With so many effective draws from each walker, the warm-up is a small part of its steps.
  const double ess_per_walker = mostly_jumps(choose_moves(choices, search)) ? 600 : 150;
  const int ensembles = choices.ensembles.value_or(
      std::max(4, chains_for_target(context, ess_per_walker, 1) / walkers));
  require_storable(context, i64{ensembles} * walkers, choices.draws);
  EnsembleSource source(context, search, ensembles, walkers);
  Result result = run_chains(context, "ensemble", source, choices.draws);
  result.sampler = Sampler::ensemble;
  source.describe(result);
  return result;
}

}  // namespace tercet
