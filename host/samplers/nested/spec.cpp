#include "host/base/refuse.hpp"
#include "host/samplers/nested/run.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {

SamplerSpec nested_sampler() {
  return {
      .sampler = Sampler::nested,
      .run = run_nested,
      .options = {number_option("live_points", &Settings::live_points, 50, 200'000,
                                "Nested sampling (default 2000)"),
                  number_option("walk_steps", &Settings::walk_steps, 4, 100'000,
                                "Nested sampling: moves per new point"),
                  number_option("dlogz", &Settings::dlogz, 1e-12, 1,
                                "Nested sampling: stop when ln Z can rise by less (default 0.01)")},
      .gives_evidence = true,
      .has_classic_preset = true,
      .finds_modes = [](const Target& /*target*/,
                        const Settings& settings) { return !settings.classic; },
      .check =
          [](const Settings& settings) {
            if (settings.classic && (settings.ess || settings.log_z_err))
              refuse(
                  "classic nested sampling has no target for --ess or --log-z-err. Raise "
                  "--live-points, or leave out --classic.");
          },
      .work = work_of_mapping};
}

}  // namespace tercet
