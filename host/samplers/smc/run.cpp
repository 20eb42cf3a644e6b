#include "host/samplers/smc/run.hpp"

#include "host/samplers/sampler.hpp"
#include "host/samplers/smc/annealer.hpp"

namespace tercet {

Result run_smc(RunContext& context) {
  smc::Annealer annealer(context, "smc");
  const Findings unseen = annealer.adaptation.add_candidates(*context.mode_search);
  Result result = annealer.solve();
  annealer.log.finish();
  result.findings.insert(result.findings.end(), unseen.begin(), unseen.end());
  return result;
}

SamplerSpec smc_sampler() {
  return {.sampler = Sampler::smc,
          .run = run_smc,
          .gives_evidence = true,
          .is_self_checking = [](const Target& /*target*/) { return true; },
          .work =
              [](const Target& target, const Settings& /*settings*/, double ess) {
                return std::vector<Work>{{2000.0 * (20 + target.dim()), 128, target.operations},
                                         {5 * ess, 2048, target.value_operations()}};
              }};
}

}  // namespace tercet
