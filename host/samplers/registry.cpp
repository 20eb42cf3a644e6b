#include "host/base/settings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include "host/base/input_error.hpp"

namespace tercet {

Sampler implied_sampler(const Settings& settings) {
  struct Option {
    std::string_view name;
    bool given;
    std::vector<Sampler> samplers;
  };
  const std::vector<Sampler> with_chains = {Sampler::nuts, Sampler::hmc, Sampler::ensemble,
                                            Sampler::gibbs};
  const std::vector<Sampler> with_gradients = {Sampler::nuts, Sampler::hmc};
  // The most specific first, since the first one given chooses the sampler.
  const std::vector<Option> options = {
      {"--metric", settings.metric.has_value(), with_gradients},
      {"--target-accept", settings.target_accept.has_value(), with_gradients},
      {"--max-depth", settings.max_depth.has_value(), with_gradients},
      {"--start-from", settings.start.has_value(), with_gradients},
      {"--tempering", settings.tempering.has_value(), {Sampler::ensemble}},
      {"--walkers", settings.walkers.has_value(), {Sampler::ensemble}},
      {"--live-points", settings.live_points.has_value(), {Sampler::nested}},
      {"--walk-steps", settings.walk_steps.has_value(), {Sampler::nested}},
      {"--dlogz", settings.dlogz.has_value(), {Sampler::nested}},
      {"--chains", settings.chains.has_value(), with_chains},
      {"--warmup", settings.warmup.has_value(), with_chains},
      {"--draws", settings.draws.has_value(), with_chains},
      {"--classic", settings.classic, {Sampler::nuts, Sampler::ensemble, Sampler::nested}},
  };
  Sampler sampler = settings.sampler;
  for (const Option& option : options) {
    if (!option.given) continue;
    if (sampler == Sampler::automatic) sampler = option.samplers.front();
    if (std::ranges::count(option.samplers, sampler) > 0) continue;
    throw InputError(
        fmt::format("{} does not apply to the {} sampler. Leave it out, or use --sampler {}.",
                    option.name, name_of(sampler), name_of(option.samplers.front())));
  }
  if (settings.ess && settings.draws) {
    throw InputError("--ess and --draws both set the length of the run. Give one of them.");
  }
  if (settings.log_z_err && std::ranges::count(with_chains, sampler) > 0) {
    throw InputError(fmt::format(
        "--log-z-err does not apply to {}, which gives no evidence. Use --sampler nested.",
        name_of(sampler)));
  }
  if (settings.classic && sampler == Sampler::nested && (settings.ess || settings.log_z_err)) {
    throw InputError(
        "classic nested sampling has no target for --ess or --log-z-err. Raise --live-points, or "
        "leave out --classic.");
  }
  if (settings.classic &&
      (settings.metric == MetricKind::low_rank || settings.metric == MetricKind::curved)) {
    throw InputError(fmt::format("classic NUTS has no {} metric. Leave out --classic or --metric.",
                                 metric_names[static_cast<int>(*settings.metric)]));
  }
  if (settings.classic && settings.tempering.value_or(false)) {
    throw InputError(
        "the classic ensemble sampler has no tempering. Leave out --classic or --tempering.");
  }
  return sampler;
}

}  // namespace tercet
