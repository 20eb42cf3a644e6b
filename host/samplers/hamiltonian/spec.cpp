#include "host/base/refuse.hpp"
#include "host/samplers/hamiltonian/run.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {
namespace {

std::vector<SamplerOption> hamiltonian_options() {
  std::vector<SamplerOption> options = chain_options();
  options.insert(options.end(), {choice_option("metric", &Settings::metric,
                                               {metric_names.begin(), metric_names.end()},
                                               "NUTS (default: chosen in warm-up)"),
                                 number_option("target_accept", &Settings::target_accept, 0.1,
                                               0.9999, "NUTS (default 0.8, raised on divergences)"),
                                 number_option("max_depth", &Settings::max_depth, 1,
                                               NutsJob::deepest, "NUTS tree depth (default 10)"),
                                 {"start_from", "It names a folder, so the request holds it"}});
  return options;
}

void check_classic_metric(const Settings& settings) {
  if (settings.classic &&
      (settings.metric == MetricKind::low_rank || settings.metric == MetricKind::curved))
    refuse("classic NUTS has no {} metric. Leave out --classic or --metric.",
           metric_names[static_cast<int>(*settings.metric)]);
}

std::vector<Work> hamiltonian_work(const Target& target, const Settings& settings, double ess) {
  constexpr double gradients_per_draw = 10;
  return work_of_chains(settings, ess, gradients_per_draw, target.operations);
}

}  // namespace

SamplerSpec nuts_sampler() {
  return {.sampler = Sampler::nuts,
          .run = [](RunContext& context) { return run_hamiltonian(context, Sampler::nuts); },
          .options = hamiltonian_options(),
          .has_classic_preset = true,
          .check = check_classic_metric,
          .work = hamiltonian_work};
}

SamplerSpec hmc_sampler() {
  return {.sampler = Sampler::hmc,
          .run = [](RunContext& context) { return run_hamiltonian(context, Sampler::hmc); },
          .options = hamiltonian_options(),
          .thins_long_runs = true,
          .work = hamiltonian_work};
}

}  // namespace tercet
