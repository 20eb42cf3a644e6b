#include "host/app/run/save.hpp"

#include <fmt/core.h>

#include <bit>
#include <cmath>

#include "host/app/run/summary.hpp"
#include "host/io/results/fitted_data.hpp"

namespace tercet {
namespace {

// The log prior density of a draw, in the parameters' own units.
double log_prior_of(const Target& target, const Draws& draws, i64 draw) {
  double sum = 0;
  for (int i = 0; i < draws.dim(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    const double natural = prior.natural(draws.parameter(i)[draw]);
    sum += prior.log_density(natural) - (prior.logarithmic ? natural : 0);
  }
  return sum;
}

// A row is a draw of the result, which tables_of replaces by the equal-weight ones.
DrawColumns sample_stats(const Target& target, const Result& result) {
  const Draws& draws = result.sampled();
  std::vector<std::string> names = {"lp", "log_like"};
  if (draws.has(trait_steps)) {
    names.insert(names.end(),
                 {"acceptance_rate", "step_size", "tree_depth", "n_steps", "diverging", "energy"});
  }
  return {std::move(names), 0, 0, [&](i64 draw, double* values) {
            const double log_like = draws.trait(trait_log_like)[draw];
            *values++ = log_like + log_prior_of(target, draws, draw);
            *values++ = log_like;
            if (!draws.has(trait_steps)) return;
            const double steps = draws.trait(trait_steps)[draw];
            *values++ = draws.trait(trait_acceptance)[draw];
            *values++ = result.step_sizes[draw / draws.length()];
            *values++ = std::bit_width(static_cast<unsigned>(std::abs(steps)));
            *values++ = std::abs(steps);
            *values++ = steps < 0 ? 1 : 0;
            *values = draws.trait(trait_energy)[draw];
          }};
}

// `picks` are the draws that are saved.
DrawColumns pointwise_log_like(const Setup& setup, const Result& result,
                               std::span<const std::size_t> picks) {
  const Pointwise pointwise =
      setup.model->pointwise(setup, setup.model->draws_for_pointwise(result), picks);
  std::vector<std::string> names(pointwise.observations);
  for (std::size_t k = 0; k < names.size(); ++k) names[k] = fmt::format("log_lik[{}]", k + 1);
  return {std::move(names), 0, 0, pointwise.fill};
}

DrawColumns dead_points(const Target& target, const Result& result) {
  std::vector<std::string> names = target.shown_names();
  names.insert(names.end(), death_columns.begin(), death_columns.end());
  return {
      std::move(names), 0, result.dead_points.count(), [&](i64 row, double* values) {
        for (int i = 0; i < result.dead_points.dim(); ++i)
          *values++ = result.dead_points.parameter(i)[row];
        for (const auto column : {&Deaths::log_like, &Deaths::log_like_birth, &Deaths::log_weight,
                                  &Deaths::log_volume, &Deaths::live_points})
          *values++ = (result.deaths.*column)[row];
      }};
}

}  // namespace

std::vector<RunTable> tables_of(const Setup& setup, const Run& run, bool pointwise) {
  const Result& result = run.result;
  std::vector<RunTable> tables = {
      {draws_file_name, columns_of(setup.target.shown_names(), result.draws)}};
  if (result.sampled().has(trait_log_like))
    tables.push_back({sample_stats_file_name, sample_stats(setup.target, result)});

  const auto picks = std::make_shared<const std::vector<std::size_t>>(
      result.draws.equal_weight_picks(run.settings.seed));
  if (pointwise && setup.model->has_pointwise())
    tables.push_back({pointwise_file_name,
                      pointwise_log_like(run.centered ? *run.centered : setup, result, *picks)});
  for (RunTable& table : tables) {
    DrawColumns& columns = table.columns;
    columns.chains = result.draws.chains();
    columns.length = std::ssize(*picks) / columns.chains;
    columns.fill = [picks, of_draw = columns.fill](i64 row, double* values) {
      of_draw(static_cast<i64>((*picks)[row]), values);
    };
  }
  if (result.dead_points.count() > 0)
    tables.push_back({dead_points_file_name, dead_points(setup.target, result)});
  return tables;
}

void save_run(const RunDirectory& directory, const Setup& setup, const Run& run, bool pointwise,
              ThreadPool& pool, Interrupt interrupt) {
  RunRecord record = record_of(setup, run);
  record.texts = fitted_data_files(setup.model->fitted_data());
  record.save(directory, pool, tables_of(setup, run, pointwise), interrupt);
}

}  // namespace tercet
