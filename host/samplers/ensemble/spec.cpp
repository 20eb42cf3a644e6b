#include "host/base/refuse.hpp"
#include "host/samplers/ensemble/run.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {

EnsembleChoices ensemble_choices(const Settings& settings) {
  const bool tempers = settings.tempering.value_or(false);
  if (!settings.classic) return {false, !tempers, settings.chains, settings.warmup, settings.draws};
  if (tempers)
    refuse("the classic ensemble sampler has no tempering. Leave out --classic or --tempering.");
  return {.is_stretch_only = true,
          .may_jump = false,
          .ensembles = settings.chains.value_or(1),
          .warmup = settings.warmup.value_or(1500),
          .draws = settings.ess ? settings.draws : settings.draws.value_or(4500)};
}

SamplerSpec ensemble_sampler() {
  std::vector<SamplerOption> options = chain_options();
  options.push_back(number_option("walkers", &Settings::walkers, 4, EnsembleJob::max_walkers,
                                  "Of each ensemble (default 32)"));
  options.push_back(choice_option("tempering", &Settings::tempering, {"off", "on"},
                                  "Ensemble (default: where needed)"));
  return {.sampler = Sampler::ensemble,
          .run = run_ensemble,
          .options = std::move(options),
          .has_classic_preset = true,
          .jumps_between_modes =
              [](const Settings& settings) { return ensemble_choices(settings).may_jump; },
          .check = [](const Settings& settings) { ensemble_choices(settings); },
          .work =
              [](const Target& target, const Settings& settings, double ess) {
                return work_of_chains(settings, ess, 6.0 * target.dim(), target.value_operations());
              }};
}

}  // namespace tercet
