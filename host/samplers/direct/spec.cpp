#include "host/base/refuse.hpp"
#include "host/models/linear/plan.hpp"
#include "host/samplers/linear_job.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {

SamplerSpec direct_sampler() {
  return {
      .sampler = Sampler::direct,
      .run =
          [](RunContext& context) {
            if (!context.target.regression->has_normal_priors())
              refuse(
                  "--sampler direct needs normal priors on the coefficients. Use --sampler auto.");
            return linear::run_on_regression(context, linear::run_direct);
          },
      .gives_evidence = true,
      .needs_regression = true,
      .ess_target =
          [](const Target& target, const Settings& settings) {
            return linear::ess_target(*target.regression, settings);
          }};
}

}  // namespace tercet
