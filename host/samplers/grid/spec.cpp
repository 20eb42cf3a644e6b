#include "host/base/refuse.hpp"
#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/grid/run.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {
namespace {

Result run_or_refuse(RunContext& context) {
  require_proper(context.target, "--sampler grid");
  try {
    return run_grid(context);
  } catch (const GridRefusal& refusal) {
    refuse("--sampler grid: {}. Change that, or use --sampler nested.", refusal.what());
  }
}

}  // namespace

SamplerSpec grid_sampler() {
  return {.sampler = Sampler::grid,
          .run = run_or_refuse,
          .gives_evidence = true,
          .is_self_checking = [](const Target& target) { return target.smooth; },
          .work = work_of_mapping};
}

}  // namespace tercet
