#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/samplers/chain_run.hpp"
#include "host/samplers/samplers.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

constexpr int usual_walkers = 32;
constexpr int classic_warmup = 1500;
constexpr int classic_draws = 4500;
constexpr MoveMix classic_mix = {.stretch = 1, .jump = 0};
// Stretches also draw in stragglers, which differential evolution leaves behind.
constexpr MoveMix default_mix = {.stretch = 0.15, .jump = 0.1};

class EnsembleSource final : public ChainSource {
 public:
  EnsembleSource(RunContext& context, int ensembles, int walkers)
      : context_(context),
        ensembles_(ensembles),
        walkers_(walkers),
        states_(context.allocate<double>(i64{chains()} * EnsembleJob::state_size(context.dim()))),
        accepted_(context.allocate<i64>(chains() / 2)) {
    const Evaluations starts = context.starting_points(Space::natural, chains());
    auto next = states_.begin();
    for (int walker = 0; walker < chains(); ++walker) {
      next = std::copy_n(starts.point(walker), context.dim(), next);
      *next++ = starts.log_density(walker);
    }
    warm_up();
    warmup_steps_ = steps_;
    accepted_moves_ = 0;
    context.mark_warmed_up();
  }

  int chains() const override { return ensembles_ * walkers_; }
  int chains_per_group() const override { return walkers_; }

  void advance(int draws, const DrawSink& sink) override {
    context_.run(EnsembleJob{{chains() / 2, context_.dim(), walkers_ / 2},
                             context_.settings.seed,
                             steps_,
                             draws,
                             thin_,
                             context_.settings.classic ? classic_mix : default_mix,
                             states_.data(),
                             accepted_.data(),
                             sink});
    steps_ += draws * thin_;
    accepted_moves_ += std::accumulate(accepted_.begin(), accepted_.end(), i64{0});
  }

  double length_needed(const Worst& worst) const override {
    return least_steps_per_tau * worst.tau.value;
  }

  void describe(Result& result) const {
    const double steps = steps_ - warmup_steps_;
    const WorstFigure tau = Worst(result.marginals).tau;
    result.method = fmt::format("{} x {} walkers, {} warm-up + {} steps, 1 in {} kept, {}",
                                ensembles_, walkers_, warmup_steps_, steps, thin_,
                                context_.settings.classic ? "stretch move" : "mixed moves");
    result.statistics = {{"acceptance", accepted_moves_ / (steps * chains())},
                         {"autocorrelation_time", tau.value * thin_}};
    if (steps < least_steps_per_tau * tau.value * thin_) {
      result.findings.push_back(
          {fmt::format("{} steps are fewer than {} autocorrelation times of {} (each at least "
                       "{:.0f} steps).",
                       steps, least_steps_per_tau, context_.target.parameters[tau.parameter].name,
                       std::min(tau.value * thin_, steps)),
           result.findings.empty() ? "Run longer chains." : result.findings.front().advice});
    }
  }

 private:
  void warm_up() {
    const Settings& settings = context_.settings;
    if (!settings.classic && !settings.warmup) return warm_up_until_mixed();
    const int total = settings.warmup.value_or(classic_warmup);
    for (int left = total; left > 0 && !context_.limit_reached(); left = total - steps_) {
      advance(std::min(left, 256), {});
      context_.report("warm-up", static_cast<double>(steps_) / total);
    }
  }

  // Doubles a block of steps until it spans 16 autocorrelation times. Neighbouring steps are much
  // alike and diagnostics cost more than steps do, so the run then keeps about 1.5 draws per tau.
  void warm_up_until_mixed() {
    constexpr int length = 48;
    constexpr int taus_per_block = 16;
    const int thinnest = 32 * context_.dim();
    Draws block(context_.dim(), chains(), length, context_.backend.memory());
    thin_ = 2 * context_.dim();
    advance(length, {});
    for (;; thin_ *= 2) {
      advance(length, block.sink(0, context_.priors()));
      context_.report("warm-up", static_cast<double>(thin_) / thinnest);
      const double tau = Worst(summarize_draws(block, walkers_, context_.pool)).tau.value;
      if (tau * taus_per_block <= length || thin_ >= thinnest || context_.limit_reached()) {
        thin_ = static_cast<int>(std::clamp<double>(tau * thin_ / 1.5, 1, thin_));
        return;
      }
    }
  }

  RunContext& context_;
  int ensembles_;
  int walkers_;
  int thin_ = 1;
  u32 steps_ = 0;
  u32 warmup_steps_ = 0;
  double accepted_moves_ = 0;
  Shared<double> states_;
  Shared<i64> accepted_;
};

}  // namespace

Result run_ensemble(RunContext& context) {
  const Settings& settings = context.settings;
  // Each half must span the space, or the other half is confined to a plane.
  const int fewest = 2 * (context.dim() + 1);
  const int walkers = settings.walkers.value_or(
      std::min(std::max(usual_walkers, 2 * fewest), EnsembleJob::max_walkers));
  if (walkers < fewest || walkers > EnsembleJob::max_walkers || walkers % 2 != 0) {
    throw InputError(fmt::format("--walkers {}: give an even number from {} to {} for this model.",
                                 walkers, fewest, EnsembleJob::max_walkers));
  }
  const int ensembles = settings.chains.value_or(
      settings.classic ? 1 : std::max(4, chains_for_target(context, 150, 1) / walkers));
  const std::optional<int> length = fixed_length(settings, classic_draws);
  require_storable(context, i64{ensembles} * walkers, length);
  EnsembleSource source(context, ensembles, walkers);
  Result result = run_chains(context, source, length);
  result.sampler = Sampler::ensemble;
  source.describe(result);
  return result;
}

}  // namespace tercet
