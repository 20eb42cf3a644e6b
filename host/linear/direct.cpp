#include <fmt/core.h>

#include <cmath>

#include "host/linear/exact_marginals.hpp"
#include "host/linear/plan.hpp"
#include "host/linear/samplers.hpp"
#include "host/memory.hpp"

namespace tercet::linear {
namespace {

Draws draw_independently(const Job& job, const NormalPosterior& posterior, const NoiseLaw& noise,
                         i64 count) {
  const Regression& model = job.model;
  const u64 seed = job.context.settings.seed;
  require_memory(8.0 * count * model.names.size(), "the draws", "Lower --ess or --draw-memory.");
  Draws draws(static_cast<int>(model.names.size()), 1, count);
  const auto products = job.accelerator.products(posterior.large_matrix());
  const Display display = model.display();
  const int per_block = posterior.draws_per_block();
  job.context.pool.for_each(static_cast<int>((count + per_block - 1) / per_block), [&](int block) {
    job.context.check_interrupt();
    const i64 first = i64{block} * per_block;
    std::vector<double> sigmas(std::min<i64>(per_block, count - first));
    Random random(seed, Purpose::gibbs, 0, block);
    for (double& sigma : sigmas) sigma = noise.quantile(random.uniform());
    Matrix coefficients = posterior.draw(*products, sigmas, seed, 0, block);
    for (i64 k = 0; k < coefficients.columns(); ++k) display.show(&coefficients(0, k));
    for (int j = 0; j < draws.dim(); ++j) {
      for (i64 k = 0; k < coefficients.columns(); ++k)
        draws.parameter(j)[first + k] = j < model.size() ? coefficients(j, k) : sigmas[k];
    }
  });
  return draws;
}

}  // namespace

Result run_direct(const Job& job) {
  const Regression& model = job.model;
  RunContext& context = job.context;
  const NormalPosterior posterior(model, model.sds, context);
  const NoiseLaw noise(posterior.spectrum(), model.noise);
  context.mark_warmed_up();

  Result result;
  result.sampler = Sampler::direct;
  const auto wanted = static_cast<i64>(std::ceil(ess_target(model, context.settings)));
  const i64 count = std::min(wanted, most_kept_draws(model, job.options));
  result.draws = draw_independently(job, posterior, noise, count);
  context.mark_sampled();
  if (count < wanted)
    result.notes.push_back(fmt::format(
        "Only {} draws fit in --draw-memory. The summary is exact all the same.", count));

  add_exact_marginals(model, posterior, noise, context, result);
  for (Marginal& marginal : result.marginals) marginal.ess_bulk = static_cast<double>(count);
  if (model.is_proper()) {
    result.log_z = noise.log_z;
    result.log_z_err = quadrature_error + 1e-14 * std::abs(noise.log_z);
  }
  result.statistics = {{"rank", static_cast<double>(posterior.rank())}};
  result.method = fmt::format("one factorisation, {} nodes in sigma, then {} independent draws",
                              noise.nodes.size(), count);
  return result;
}

}  // namespace tercet::linear
