#include "host/samplers/outputs.hpp"

#include <algorithm>
#include <cmath>

#include "host/samplers/each_column.hpp"
#include "host/stats/chains.hpp"
#include "host/stats/judge.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/weighted.hpp"
#include "host/stats/whole_numbers.hpp"

namespace tercet {
namespace {

Marginal summarize_output(Device& device, const Result& result, std::span<const double> values) {
  const Draws& draws = result.draws;
  if (result.chains_per_group > 0)
    return summarize_chains(device, values, draws.chains(), result.chains_per_group);
  const Marginal marginal = summarize_weighted(device, values, draws.weights());
  return std::isnan(marginal.mean) ? Marginal() : marginal;
}

// A few draws show whether the rest need be fetched from a device.
void keep_quantiles_whole(const Draws& latents, OutputSummary& outputs) {
  const Draws& draws = outputs.draws;
  const Draws firsts = draws.copy_on_host(std::min<i64>(draws.length(), 4));
  std::vector<double> weights;
  for (int i = 0; i < draws.dim(); ++i) {
    if (!are_whole(firsts.parameter(i))) continue;
    const auto fetched = [&](std::span<const double> values) {
      std::vector<double> copy(values.size());
      if (!copy.empty())
        draws.device().copy(Direction::download, {copy.data(), values.data(), values.size_bytes()});
      return copy;
    };
    if (weights.empty()) weights = fetched(latents.weights());
    if (const std::vector<double> values = fetched(draws.parameter(i)); are_whole(values))
      set_whole_quantiles(values, weights, outputs.marginals[i]);
  }
}

void summarize_by_mode(RunContext& context, Result& result, OutputSummary& outputs) {
  const std::vector<double> blank(outputs.draws.dim(), not_applicable);
  outputs.modes.assign(result.modes.size(), {.center = blank, .center_err = blank, .sd = blank});
  const PointCloud latents = result.draws.cloud();
  PointCloud cloud = {{}, latents.weights, latents.device};
  std::vector<int> finite;
  for (int i = 0; i < outputs.draws.dim(); ++i) {
    if (std::isnan(outputs.marginals[i].mean)) continue;
    finite.push_back(i);
    cloud.parameters.emplace_back(outputs.draws.parameter(i));
  }
  if (finite.empty()) return;
  const bool single = result.modes.size() == 1;
  const Labels labels =
      single ? single_label(cloud) : mode_map_of(context.target, result).label(latents);
  // A single mode's errors follow from the marginals, unless those are of more draws than were
  // kept.
  const bool as_marginals = single && !(result.statistic("thinning") > 1);
  const int chains = as_marginals || result.chains_per_group == 0 ? 0 : result.draws.chains();
  for (const Mode& own : summarize_modes(cloud, labels, chains)) {
    const auto same =
        single ? result.modes.begin() : std::ranges::find(result.modes, own.label, &Mode::label);
    if (same == result.modes.end()) continue;  // The floor between peaks is no mode.
    Mode& mode = outputs.modes[same - result.modes.begin()];
    for (std::size_t k = 0; k < finite.size(); ++k) {
      const int i = finite[k];
      const Marginal& marginal = outputs.marginals[i];
      mode.center[i] = own.center[k];
      mode.center_err[i] =
          as_marginals ? marginal.mcse * own.sd[k] / marginal.sd : own.center_err[k];
      mode.sd[i] = own.sd[k];
    }
  }
}

Draws arrange_shown(const Target& target, const Draws& latents, const Draws& outputs) {
  Draws draws(static_cast<int>(target.shown.size()), latents.chains(), latents.length());
  draws.set_weights({host_device(), latents.weights()});
  for (int i = 0; i < draws.dim(); ++i) {
    const Shown& shown = target.shown[i];
    std::ranges::copy((shown.is_output ? outputs : latents).parameter(shown.index),
                      draws.parameter(i).begin());
  }
  return draws;
}

// Computes the outputs on the host, where the draws must lie.
Draws record_outputs(RunContext& context, const Draws& draws) {
  const Target& target = context.target;
  const auto count = static_cast<int>(target.outputs.size());
  Draws outputs(count, draws.chains(), draws.length());
  if (target.record_all) {
    target.record_all(draws, outputs);
    return outputs;
  }
  constexpr i64 per_task = 2048;
  context.pool.for_each(
      count > 0 ? static_cast<int>((draws.count() + per_task - 1) / per_task) : 0, [&](int task) {
        context.check_interrupt();
        std::vector<double> point(draws.dim());
        std::vector<double> values(count);
        for (i64 k = task * per_task; k < std::min((task + 1) * per_task, draws.count()); ++k) {
          for (int i = 0; i < draws.dim(); ++i) point[i] = draws.parameter(i)[k];
          target.record(point, values.data());
          for (int i = 0; i < count; ++i) outputs.parameter(i)[k] = values[i];
        }
      });
  return outputs;
}

}  // namespace

Draws compute_outputs(RunContext& context, const Draws& draws) {
  Device& device = draws.device();
  if (device.is_host() == context.device().is_host()) {
    Draws outputs(static_cast<int>(context.target.outputs.size()), draws.chains(), draws.length(),
                  0, device);
    if (outputs.dim() == 0 ||
        context.backend.fill_outputs({draws.count(), draws.column(0), outputs.column(0)}))
      return outputs;
  }
  if (device.is_host()) return record_outputs(context, draws).moved_to(device);
  return record_outputs(context, draws.copy_on_host(draws.length())).moved_to(device);
}

Draws as_shown(RunContext& context, Draws latents) {
  if (!context.target.record) return std::move(latents).moved_to(host_device());
  const Draws outputs = compute_outputs(context, latents).moved_to(host_device());
  return arrange_shown(context.target, std::move(latents).moved_to(host_device()), outputs);
}

void excuse_constant_outputs(int latents, std::span<Marginal> marginals) {
  if (std::ssize(marginals) <= latents) return;
  const Worst worst(marginals.first(latents));
  for (Marginal& marginal : marginals.subspan(latents)) {
    if (marginal.sd != 0) continue;
    marginal.mcse = marginal.mcse_sd = 0;
    marginal.ess_bulk = worst.ess_bulk.value;
    marginal.ess_tail = marginals[worst.ess_tail.parameter].ess_tail;
    marginal.rhat = worst.rhat.value;
    marginal.tau = worst.tau.value;
  }
}

OutputSummary summarize_outputs(RunContext& context, Result& result) {
  const std::vector<Output>& outputs = context.target.outputs;
  OutputSummary summary = {
      compute_outputs(context, result.draws), std::vector<Marginal>(outputs.size()), {}};
  // Markov chains have judged those that are parameters already.
  std::vector<int> left;
  auto judged = result.marginals.begin() + context.dim();
  for (int i = 0; i < std::ssize(outputs); ++i) {
    if (outputs[i].is_parameter && judged != result.marginals.end()) {
      summary.marginals[i] = *judged++;
    } else {
      left.push_back(i);
    }
  }
  result.marginals.resize(context.dim());
  for_each_column(context, result.draws, static_cast<int>(left.size()), [&](Device& device, int k) {
    summary.marginals[left[k]] = summarize_output(device, result, summary.draws.parameter(left[k]));
  });
  keep_quantiles_whole(result.draws, summary);
  summarize_by_mode(context, result, summary);
  return summary;
}

void show_outputs(const Target& target, const OutputSummary& outputs, Result& result) {
  const auto merged = [&]<class T>(const std::vector<T>& of_latents,
                                   const std::vector<T>& of_outputs) {
    std::vector<T> all;
    all.reserve(target.shown.size());
    for (const Shown& shown : target.shown)
      all.push_back((shown.is_output ? of_outputs : of_latents)[shown.index]);
    return all;
  };
  result.marginals = merged(result.marginals, outputs.marginals);
  for (std::size_t k = 0; k < result.modes.size(); ++k) {
    for (const auto field : {&Mode::center, &Mode::center_err, &Mode::sd}) {
      result.modes[k].*field = merged(result.modes[k].*field, outputs.modes[k].*field);
    }
  }
  std::vector<double> best(target.outputs.size());
  target.record(result.best_fit, best.data());
  result.best_fit = merged(result.best_fit, best);

  Draws draws = arrange_shown(target, result.draws, outputs.draws);
  result.latent_draws = std::exchange(result.draws, std::move(draws));
}

}  // namespace tercet
