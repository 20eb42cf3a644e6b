// The exact posterior of a linear model under normal priors, with independent draws from it.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/base/watch.hpp"
#include "host/models/linear/exact_draws.hpp"
#include "host/models/linear/plan.hpp"
#include "host/samplers/direct/exact_marginals.hpp"
#include "host/samplers/sampler.hpp"

namespace tercet::linear {
namespace {

// Makes fewer than `count` draws if the run reaches a limit.
Draws draw_independently(RunContext& context, const ExactDraws& exact, i64 count) {
  constexpr double work_per_round = 1e9;  // The multiplications between two looks at the limits.
  const Regression& model = exact.model;
  require_memory(8.0 * count * model.names.size(), "the draws", "Lower --ess or --draw-memory.");
  Draws draws(static_cast<int>(model.names.size()), 1, count);
  const i64 per_block = exact.posterior.draws_per_block();
  const auto blocks = static_cast<int>((count + per_block - 1) / per_block);
  const double work = static_cast<double>(per_block) * model.size() * (100 + model.x().rows);
  const int per_round = context.pool.size() * static_cast<int>(1 + work_per_round / work);
  for (int done = 0; done < blocks; done += per_round) {
    if (done > 0 && context.limit_reached()) return draws.copy_on_host(done * per_block);
    context.pool.for_each(std::min(per_round, blocks - done), [&](int k) {
      context.check_interrupt();
      const i64 first = (done + k) * per_block;
      exact.write(0, 1, std::min(per_block, count - first), done + k, draws.sink(first));
    });
  }
  return draws;
}

Result run_direct(RunContext& context) {
  const Regression& model = *context.target.regression;
  if (!model.has_normal_priors())
    refuse("--sampler direct needs normal priors on the coefficients. Use --sampler auto.");
  const ExactDraws exact(model, context.backend, context.pool, context.settings.seed);
  const NormalPosterior& posterior = exact.posterior;
  const SigmaPosterior& noise = exact.noise;
  context.mark_warmed_up();
  // The summary of a wide model costs as much as its factorisation, and that of a tall one little.
  if (posterior.spans()) lift_deadline();

  Result result;
  const auto wanted = static_cast<i64>(std::ceil(ess_target(context.target, context.settings)));
  const i64 count = std::min(wanted, most_kept_draws(model));
  result.draws = draw_independently(context, exact, count);
  context.mark_sampled();
  const i64 made = result.draws.count();
  if (made < count) result.findings.push_back(*context.limit_reached());
  if (count < wanted)
    result.notes.push_back(fmt::format(
        "Only {} draws fit in --draw-memory. The summary is exact all the same.", count));

  add_exact_marginals(model, posterior, noise, context, result);
  for (Marginal& marginal : result.marginals) marginal.ess_bulk = static_cast<double>(made);
  if (model.is_proper()) {
    result.log_z = noise.log_z;
    result.log_z_err = quadrature_error + 1e-14 * std::abs(noise.log_z);
  }
  result.statistics = {{"rank", static_cast<double>(posterior.rank())}};
  result.method = fmt::format("one factorisation, {} nodes in sigma, then {} independent draws",
                              noise.nodes.size(), made);
  return result;
}

}  // namespace
}  // namespace tercet::linear

namespace tercet {

SamplerSpec direct_sampler() {
  return {.sampler = Sampler::direct,
          .run = linear::run_direct,
          .gives_evidence = true,
          .needs_regression = true,
          .ess_target = linear::ess_target};
}

}  // namespace tercet
