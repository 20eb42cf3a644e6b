#include "host/samplers/chain_summary.hpp"

#include "host/samplers/each_column.hpp"
#include "host/samplers/outputs.hpp"
#include "host/stats/chains.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/periodic.hpp"

namespace tercet {
namespace {

std::vector<Marginal> summarize_each(RunContext& context, const Draws& draws,
                                     std::span<const std::span<const double>> columns,
                                     int chains_per_group) {
  const auto count = static_cast<int>(columns.size());
  std::vector<Marginal> marginals(count);
  for_each_column(context, draws, count, [&](Device& device, int i) {
    marginals[i] = summarize_chains(device, columns[i], draws.chains(), chains_per_group);
  });
  return marginals;
}

}  // namespace

std::vector<Marginal> summarize_columns(RunContext& context, const Draws& draws) {
  return summarize_each(context, draws, draws.cloud().parameters, 1);
}

std::vector<Marginal> summarize_draws(RunContext& context, Draws& draws, int chains_per_group) {
  unroll_periodic(context.target, draws);
  std::vector<std::span<const double>> columns = draws.cloud().parameters;
  Draws outputs;
  for (std::size_t i = 0; i < context.target.outputs.size(); ++i) {
    if (!context.target.outputs[i].is_parameter) continue;
    if (outputs.dim() == 0) outputs = compute_outputs(context, draws);
    columns.emplace_back(outputs.parameter(static_cast<int>(i)));
  }
  std::vector<Marginal> marginals = summarize_each(context, draws, columns, chains_per_group);
  excuse_constant_outputs(draws.dim(), marginals);
  return marginals;
}

std::size_t find_chain_modes(RunContext& context, Result& result) {
  const PointCloud cloud = result.draws.cloud();
  const ModeMap& map = mode_map_of(context.target, result);
  const Labels labels = map.label(cloud);
  // A single mode's errors follow from the marginals, without more autocorrelations.
  const bool single = map.label_count() == 1;
  result.modes = map.summarize(cloud, labels, single ? 0 : result.draws.chains());
  for (int i = 0; single && i < result.draws.dim(); ++i) {
    result.modes[0].center_err[i] =
        result.marginals[i].mcse * result.modes[0].sd[i] / result.marginals[i].sd;
  }
  return count_crossings(labels, result.draws.chains());
}

bool shows_modes(RunContext& context, const Draws& draws) {
  const PointCloud cloud = draws.cloud();
  const std::vector<Mode> modes = ModeMap(context.target, cloud).summarize(cloud);
  return modes.size() != 1 || has_modes(modes);
}

}  // namespace tercet
