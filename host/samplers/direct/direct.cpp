#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/base/memory.hpp"
#include "host/base/watch.hpp"
#include "host/models/linear/plan.hpp"
#include "host/samplers/direct/exact_marginals.hpp"
#include "host/samplers/linear_job.hpp"

namespace tercet::linear {
namespace {

// In multiplications, between two looks at the limit on time.
constexpr double work_per_round = 1e9;

Draws first_of(const Draws& draws, i64 count) {
  Draws first(draws.dim(), 1, count);
  for (int j = 0; j < draws.dim(); ++j)
    std::ranges::copy(draws.parameter(j).first(count), first.parameter(j).begin());
  return first;
}

// Fewer, if the run reaches its limit.
Draws draw_independently(const Job& job, const NormalPosterior& posterior, const NoiseLaw& noise,
                         i64 count) {
  const Regression& model = job.model;
  const u64 seed = job.context.settings.seed;
  require_memory(8.0 * count * model.names.size(), "the draws", "Lower --ess or --draw-memory.");
  Draws draws(static_cast<int>(model.names.size()), 1, count);
  const auto products = job.accelerator.products(posterior.large_matrix());
  const Display display = model.display();
  const int per_block = posterior.draws_per_block();
  const auto draw_block = [&](int block) {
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
  };
  const auto blocks = static_cast<int>((count + per_block - 1) / per_block);
  const double work = static_cast<double>(per_block) * model.size() * (100 + model.x().rows);
  const int per_round = job.context.pool.size() * static_cast<int>(1 + work_per_round / work);
  for (int done = 0; done < blocks; done += per_round) {
    if (done > 0 && job.context.limit_reached()) return first_of(draws, i64{done} * per_block);
    job.context.pool.for_each(std::min(per_round, blocks - done),
                              [&](int k) { draw_block(done + k); });
  }
  return draws;
}

}  // namespace

Result run_direct(const Job& job) {
  const Regression& model = job.model;
  RunContext& context = job.context;
  const NormalPosterior posterior(model, model.sds, context.pool);
  const NoiseLaw noise(posterior.spectrum(), model.noise);
  context.mark_warmed_up();
  // The summary of a wide model costs as much as its factorisation, and that of a tall one little.
  if (posterior.spans()) lift_deadline();

  Result result;
  result.sampler = Sampler::direct;
  const auto wanted = static_cast<i64>(std::ceil(ess_target(model, context.settings)));
  const i64 count = std::min(wanted, most_kept_draws(model, job.options));
  result.draws = draw_independently(job, posterior, noise, count);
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

}  // namespace tercet::linear
