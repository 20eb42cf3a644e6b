#include "host/samplers/sampler.hpp"

namespace tercet {

SamplerOption number_option(const std::string& name, double least, double most, std::string help) {
  return {name,
          std::move(help),
          least,
          most,
          false,
          {},
          [name](const Settings& settings) -> SamplerOption::Value {
            if (!settings.others.contains(name)) return {};
            return settings.others.at(name);
          },
          [name](Settings& settings, double value) { settings.others[name] = value; }};
}

std::vector<SamplerOption> chain_options() {
  return {
      number_option("chains", &Settings::chains, 1, 1 << 20, "Chains, or independent ensembles"),
      number_option("warmup", &Settings::warmup, 30, 1e7, "Warm-up draws or steps"),
      number_option("draws", &Settings::draws, 10, 1e8,
                    "Draws kept per chain or walker, in place of --ess")};
}

std::vector<Work> work_of_chains(const Settings& settings, double ess, double calls_per_draw,
                                 double operations) {
  constexpr double warmup_chains = 32;
  constexpr double warmup_draws = 200;
  const double chains = settings.chains.value_or(std::max(warmup_chains, ess / 100));
  const double draws = settings.draws ? chains * *settings.draws : ess;
  return {{warmup_draws * warmup_chains * calls_per_draw, warmup_chains, operations},
          {draws * calls_per_draw, chains, operations}};
}

// Walks take about 10 steps for each parameter, and each parameter adds about 3 nats to descend.
std::vector<Work> work_of_mapping(const Target& target, const Settings& settings, double ess) {
  const double live_points = settings.live_points.value_or(2000);
  return {
      {30 * live_points * target.dim() * target.dim(), live_points / 2, target.value_operations()},
      {3 * ess, ess, target.value_operations()}};
}

}  // namespace tercet
