// A whole sampler: it draws from the prior, and weighs each draw by its likelihood.
#pragma once

#include <cmath>

#include "host/samplers/sampler.hpp"
#include "host/stats/judge.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {

inline Result run_toy(RunContext& context) {
  const Settings& settings = context.settings;
  const int count =
      static_cast<int>(settings.others.contains("shots") ? settings.others.at("shots") : 1e5);
  Evaluations at = context.allocate_points(Space::natural, count);
  for (int k = 0; k < count; ++k)
    at.draw_from_prior(context.target, k, Random(settings.seed, Purpose::start, k, 0));
  context.evaluate(at);
  context.mark_sampled();

  Result result;
  result.method = "weighted draws from the prior";
  result.draws = Draws(context.dim(), 1, count);
  std::vector<double> weights(count);
  double sum = 0;
  double squares = 0;
  for (int k = 0; k < count; ++k) {
    for (int i = 0; i < context.dim(); ++i)
      result.draws.parameter(i)[k] = context.target.parameters[i].prior.value(at.point(k)[i]);
    sum += weights[k] = std::exp(at.log_like[k]);
    squares += weights[k] * weights[k];
  }
  for (double& weight : weights) weight /= sum;
  result.draws.set_weights(Buffer<double>(host_device(), weights));
  for (int i = 0; i < context.dim(); ++i)
    result.marginals.push_back(summarize_weighted(result.draws.parameter(i), weights));
  result.modes = mode_map_of(context.target, result).summarize(result.draws.cloud());

  const double ess = sum * sum / squares;
  result.log_z = std::log(sum / count);
  result.log_z_err = std::sqrt(1 / ess - 1.0 / count);
  judge_kish_ess(ess, result.findings);
  return result;
}

inline SamplerSpec toy_sampler() {
  return {.sampler = {"toy"},
          .run = run_toy,
          .options = {number_option("shots", 10, 1e7, "Toy: draws from the prior")},
          .gives_evidence = true};
}

}  // namespace tercet
