#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/samplers/gibbs/chains.hpp"
#include "host/samplers/gibbs/tall_sweeps.hpp"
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

Result run_gibbs(RunContext& context) {
  const linear::Regression& model = *context.target.regression;
  if (model.structure == linear::Structure::other)
    refuse(
        "--sampler gibbs needs normal or shrinkage priors on the coefficients. Use --sampler "
        "auto.");
  // However thinned, a chain's state, sums and draws take about so many values per coefficient.
  constexpr double least_values = 64;
  require_memory(least_values * sizeof(double) * model.size() * context.settings.chains.value_or(1),
                 "the chains", "Lower --chains.");
  if (model.has_normal_priors()) return linear::run_normal_chains(context);
  return model.is_tall() ? linear::run_tall_chains(context) : linear::run_wide_chains(context);
}

}  // namespace

SamplerSpec gibbs_sampler() {
  return {.sampler = Sampler::gibbs,
          .run = run_gibbs,
          .options = chain_options(),
          .needs_regression = true,
          .work = gibbs_work,
          .ess_target = linear::ess_target};
}

}  // namespace tercet
