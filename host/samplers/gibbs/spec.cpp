#include "host/base/refuse.hpp"
#include "host/models/linear/gpu_accelerator.hpp"
#include "host/models/linear/plan.hpp"
#include "host/samplers/linear_job.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet {
namespace {

// Each call is the work of one thread. Exact draws cost little beside their factorisation, which
// stays on the host.
std::vector<Work> gibbs_work(const Target& target, const Settings& /*settings*/, double ess) {
  const linear::Regression& model = *target.regression;
  if (model.structure != linear::Structure::shrinkage) return {};
  const double sweeps = (model.shrinkage.is_horseshoe ? 20 : 2) * (ess + 500);
  const double size = model.size();
  if (model.is_tall()) {
    const int team = linear::team_size_of(model.size());
    return {{sweeps * team, std::max(16.0, ess / linear::gpu_ess_per_chain) * team,
             linear::SweepCost(model.size()).total() / team}};
  }
  // A GPU forms the rows' covariance, once for several sweeps, and the host then factorises it.
  const auto height = static_cast<double>(model.x().rows);
  if (size < 4 * height) return {};
  return {{sweeps / 8 * height * height, height * height, size}};
}

}  // namespace

SamplerSpec gibbs_sampler() {
  return {.sampler = Sampler::gibbs,
          .run =
              [](RunContext& context) {
                if (context.target.regression->structure == linear::Structure::other)
                  refuse(
                      "--sampler gibbs needs normal or shrinkage priors on the coefficients. Use "
                      "--sampler auto.");
                return linear::run_on_regression(context, linear::run_gibbs);
              },
          .options = chain_options(),
          .needs_regression = true,
          .work = gibbs_work,
          .ess_target =
              [](const Target& target, const Settings& settings) {
                return linear::ess_target(*target.regression, settings);
              }};
}

}  // namespace tercet
