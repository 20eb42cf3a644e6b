#include "host/app/measure/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/app/run/set_up.hpp"
#include "host/inference/sample.hpp"
#include "host/stats/log_sum.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

// The scores of single runs have the same fields as their summary.
Score score_run(RunContext& context, const Result& run, const Result& exact) {
  Score score = {run.sampler, context.settings.classic};
  for (int i = 0; i < context.dim(); ++i) {
    const Marginal& truth = exact.marginals[i];
    score.mean_error =
        std::max(score.mean_error, std::abs(run.marginals[i].mean - truth.mean) / truth.sd);
    score.width_error = std::max(score.width_error, std::abs(run.marginals[i].sd / truth.sd - 1));
  }
  score.mode_weights = weights_in_modes(run.draws, exact.modes);
  for (std::size_t k = 0; k < exact.modes.size(); ++k) {
    score.mode_weight_error =
        std::max(score.mode_weight_error, std::abs(score.mode_weights[k] - exact.modes[k].weight));
  }
  const bool has_chains = std::isnan(run.log_z);
  score.log_z_error = run.log_z - exact.log_z;
  score.log_z_quoted = run.log_z_err;
  score.harmonic_mean_error =
      has_chains ? harmonic_mean_log_z(context, run.draws) - exact.log_z : not_applicable;
  const Worst worst(run.marginals);
  score.rhat = has_chains ? worst.rhat.value : not_applicable;
  score.ess = worst.ess_bulk.value;
  score.calls = static_cast<double>(run.likelihood_calls);
  score.seconds = run.sampling_seconds;
  score.ess_per_second = score.ess / run.sampling_seconds;
  score.ess_per_second_after_warmup = score.ess / (run.sampling_seconds - run.warmup_seconds);
  score.ok_runs = run.findings.empty() ? 1 : 0;
  return score;
}

std::vector<std::vector<double>> some_draws(const Draws& draws) {
  constexpr std::size_t most = 1500;
  const auto count = static_cast<std::size_t>(draws.count());
  std::vector<std::vector<double>> values(draws.dim());
  for (const std::size_t k : spread_indices(count, draws.weights(), std::min(count, most))) {
    for (int i = 0; i < draws.dim(); ++i) values[i].push_back(draws.parameter(i)[k]);
  }
  return values;
}

Score combine(const std::vector<Score>& runs) {
  const auto n = static_cast<double>(runs.size());
  const auto sum = [&](double Score::*field, int power, double about = 0) {
    double total = 0;
    for (const Score& run : runs) total += std::pow(run.*field - about, power);
    return total;
  };
  Score all = {runs[0].sampler, runs[0].classic};
  for (const auto field : {&Score::mean_error, &Score::width_error, &Score::mode_weight_error}) {
    all.*field = std::sqrt(sum(field, 2) / n);
  }
  for (const auto field :
       {&Score::log_z_error, &Score::log_z_quoted, &Score::harmonic_mean_error}) {
    all.*field = sum(field, 1) / n;
  }
  all.log_z_scatter =
      n > 1 ? std::sqrt(sum(&Score::log_z_error, 2, all.log_z_error) / (n - 1)) : not_applicable;
  for (const auto field : {&Score::rhat, &Score::ess, &Score::calls, &Score::seconds,
                           &Score::ess_per_second, &Score::ess_per_second_after_warmup}) {
    all.*field = median_of(runs, field);
  }
  all.mode_weights.resize(runs[0].mode_weights.size());
  for (const Score& run : runs) {
    all.ok_runs += run.ok_runs;
    for (std::size_t k = 0; k < all.mode_weights.size(); ++k)
      all.mode_weights[k] += run.mode_weights[k] / n;
  }
  all.runs = runs;
  return all;
}

}  // namespace

std::vector<double> weights_in_modes(const Draws& draws, const std::vector<Mode>& modes) {
  constexpr double reach = 15;  // In sds of the mode.
  std::vector<double> weights(modes.size());
  for (i64 k = 0; k < draws.count(); ++k) {
    const auto mode = std::ranges::find_if(modes, [&](const Mode& each) {
      for (int i = 0; i < draws.dim(); ++i) {
        if (std::abs(draws.parameter(i)[k] - each.center[i]) > reach * each.sd[i]) return false;
      }
      return true;
    });
    if (mode == modes.end()) continue;
    weights[mode - modes.begin()] +=
        draws.weights().empty() ? 1.0 / draws.count() : draws.weights()[k];
  }
  return weights;
}

double harmonic_mean_log_z(RunContext& context, const Draws& draws) {
  Evaluations at = context.evaluate_draws(draws, spread_indices(draws.count(), {}, draws.count()));
  for (double& log_like : at.log_like) log_like = -log_like;
  return std::log(at.count) - normalize(at.log_like).log_sum;
}

Comparison compare_samplers(const std::string& model, const ComparisonPlan& plan, ThreadPool& pool,
                            const Progress& progress) {
  const Setup setup = set_up({model});
  const auto backend = make_backend(setup, plan.device, pool);
  const Settings grid = {.sampler = Sampler::grid, .seed = plan.settings.seed};
  RunContext grid_context(setup.target, grid, *backend, pool);
  Comparison comparison = {model, setup.target.names(), sample(grid_context), {}};

  const std::array samplers = {Sampler::nuts, Sampler::ensemble, Sampler::nested};
  for (const Sampler sampler : samplers) {
    for (const bool classic : {true, false}) {
      std::vector<Score> runs;
      std::vector<std::vector<double>> draws;
      for (int k = 0; k < plan.seeds; ++k) {
        const double done = comparison.scores.size() + static_cast<double>(k) / plan.seeds;
        if (progress) progress(model, done / (2 * samplers.size()));
        const Settings settings = {.sampler = sampler,
                                   .classic = classic,
                                   .seed = plan.settings.seed + k,
                                   .ess = classic ? std::nullopt : plan.settings.ess};
        RunContext context(setup.target, settings, *backend, pool);
        const Result run = sample(context);
        runs.push_back(score_run(context, run, comparison.exact));
        if (k == 0) draws = some_draws(run.draws);
      }
      comparison.scores.emplace_back(combine(runs)).draws = std::move(draws);
    }
  }
  return comparison;
}

}  // namespace tercet
