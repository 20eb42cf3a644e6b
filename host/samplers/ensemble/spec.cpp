#include "host/base/refuse.hpp"
#include "host/samplers/ensemble/run.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {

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
              [](const Settings& settings) {
                return !settings.classic && !settings.tempering.value_or(false);
              },
          .check =
              [](const Settings& settings) {
                if (settings.classic && settings.tempering.value_or(false))
                  refuse(
                      "the classic ensemble sampler has no tempering. Leave out --classic or "
                      "--tempering.");
              },
          .work =
              [](const Target& target, const Settings& settings, double ess) {
                return work_of_chains(settings, ess, 6.0 * target.dim(), target.value_operations());
              }};
}

}  // namespace tercet
