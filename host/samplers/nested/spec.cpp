#include "host/base/refuse.hpp"
#include "host/samplers/nested/nested_run.hpp"
#include "host/samplers/nested/run.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {

NestedChoices nested_choices(const Settings& settings) {
  NestedChoices choices = {.live_points = 2000, .surplus = 32};
  if (settings.classic) {
    if (settings.ess || settings.log_z_err)
      refuse(
          "classic nested sampling has no target for --ess or --log-z-err. Raise --live-points, or "
          "leave out --classic.");
    // A 32nd is near enough to one death at a time for the textbook's error, and fills SIMD lanes.
    choices = {.live_points = 1000,
               .surplus = 1,
               .rounds_per_generation = 32,
               .replacement =
                   [](int dim) {
                     return Replacement{"multi-ellipsoid random walks", 0, false, 20 + dim};
                   },
               .step_gain = 0.5,
               .ends_with_importance_draws = false};
  }
  choices.live_points = settings.live_points.value_or(choices.live_points);
  choices.moves = settings.walk_steps;
  choices.dlogz = settings.dlogz.value_or(choices.dlogz);
  return choices;
}

SamplerSpec nested_sampler() {
  return {
      .sampler = Sampler::nested,
      .run = [](RunContext& context) { return run_nested(context, [] { return Components(); }); },
      .options = {number_option("live_points", &Settings::live_points, 50, 200'000,
                                "Nested sampling (default 2000)"),
                  number_option("walk_steps", &Settings::walk_steps, 4, 100'000,
                                "Nested sampling: moves per new point"),
                  number_option("dlogz", &Settings::dlogz, 1e-12, 1,
                                "Nested sampling: stop when ln Z can rise by less (default 0.01)")},
      .gives_evidence = true,
      .has_classic_preset = true,
      .check = [](const Settings& settings) { nested_choices(settings); },
      .work = work_of_mapping};
}

}  // namespace tercet
