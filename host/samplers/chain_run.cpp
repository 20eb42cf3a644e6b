#include "host/samplers/chain_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/base/input_error.hpp"
#include "host/samplers/chain_block.hpp"
#include "host/samplers/chain_summary.hpp"
#include "host/samplers/stage.hpp"
#include "host/samplers/storage.hpp"

namespace tercet {
namespace {

constexpr i64 shortest = 100;
constexpr i64 longest_thinned = 1 << 30;  // Random streams count draws in 32 bits.
constexpr double most_growth = 16;

// The figures of one check, to tell later whether more draws helped.
struct Check {
  i64 length;
  double ess;
  double disagreement;  // R-hat^2 - 1. Like 1 / ESS, it falls as 1 / length in chains that mix.

  void serialize(Fields& fields) {
    fields("length", length);
    fields("ess", ess);
    fields("disagreement", disagreement);
  }
};

bool is_stuck(const std::vector<Check>& checks, const Check& now) {
  const auto earlier = std::find_if(checks.rbegin(), checks.rend(), [&](const Check& check) {
    return 4 * check.length <= now.length;
  });
  return earlier != checks.rend() && !(now.ess > 1.5 * earlier->ess) &&
         !(now.disagreement < 0.5 * earlier->disagreement);
}

// The factor by which the chains must grow to pass every rule.
double shortfall(const RunContext& context, const ChainSource& source, const Worst& worst,
                 i64 length) {
  return std::max({std::max(context.settings.ess_target(), least_ess) / worst.ess_bulk.value,
                   least_ess / worst.ess_tail.value,
                   (worst.rhat.value - 1) / (rhat_limit(context.target.judged_names().size()) - 1),
                   source.length_needed(worst) / length});
}

// Of each chain, if the source may thin its draws.
std::optional<i64> most_kept_draws(const RunContext& context, const ChainSource& source) {
  const std::optional<double> values = source.most_kept_values();
  if (!values || source.chains() < fewest_summarized_chains) return std::nullopt;
  return std::max<i64>(shortest + shortest / 4,
                       *values / context.target.values_per_draw() / source.chains());
}

void find_modes(RunContext& context, Result& result) {
  const std::size_t crossings = find_chain_modes(context, result);
  if (has_modes(result.modes)) judge_crossings(result.modes.size(), crossings, result.findings);
}

}  // namespace

Result run_chains(RunContext& context, std::string name, ChainSource& source,
                  std::optional<int> fixed_length) {
  ChainBlock block(context, source);
  std::vector<Check> checks;
  Stage stage(context, std::move(name), [&](Fields& fields) {
    source.serialize(fields);
    fields("draws", block);
    fields("checks", checks);
  });
  const auto longest =
      static_cast<i64>(std::min<double>(1.0 * max_stored_values / context.target.values_per_draw(),
                                        draws_that_fit(context, source.traits())) /
                       source.chains());
  // A short first block shows how long the chains must be, so that one more check usually ends it.
  const double ideal = context.settings.ess_target() / source.chains();
  const auto first_length = [&]() -> i64 {
    const i64 most = most_kept_draws(context, source).value_or(longest);
    return fixed_length.value_or(std::max(shortest, std::min(static_cast<i64>(ideal / 6), most)));
  };

  Result result;
  result.chains_per_group = source.chains_per_group();
  Draws& draws = block.draws;
  std::optional<Finding> stopped;
  bool stuck = false;
  std::vector<Marginal> of_all_draws;
  for (;;) {
    source.warm_up();
    if (draws.length() == 0) context.mark_warmed_up();
    if (draws.length() < fixed_length.value_or(1)) block.plan(first_length());
    const i64 length = block.length();
    block.fill("sampling");
    context.mark_sampled();
    if (!fixed_length && !context.limit_reached() && source.retune()) {
      block.clear();
      checks.clear();
      continue;
    }
    result.marginals = summarize_draws(context, draws, source.chains_per_group());
    of_all_draws = block.refined(result.marginals);
    const Worst worst(of_all_draws);
    const double growth = shortfall(context, source, worst, block.length());
    if (fixed_length ? draws.length() == length : growth <= 1) break;

    const Check check = {length, worst.ess_bulk.value, std::pow(worst.rhat.value, 2) - 1};
    const std::optional<i64> most_kept = most_kept_draws(context, source);
    stopped = context.limit_reached();
    if (!stopped && is_stuck(checks, check)) {
      stuck = true;
      stopped = {.rule = Rule::no_progress, .remedy = Remedy::other_sampler};
    } else if (!stopped && length >= (most_kept ? longest_thinned : longest)) {
      stopped = storage_limit();
    }
    if (stopped) break;
    checks.push_back(check);
    // Chains that barely mix say little of the length that they need.
    const bool mixing = worst.ess_bulk.value > 5 * source.chains();
    // Falling just short costs a further check, and a long extrapolation is the less certain.
    const double margin = growth > 3 ? 1.16 : 1.08;
    const double factor = std::clamp(margin * growth, 1.15, mixing ? most_growth : 4);
    const i64 next = std::min(most_kept ? longest_thinned : longest,
                              static_cast<i64>(std::ceil(factor * length)));
    if (most_kept) block.thin_for(next, *most_kept, result.marginals);
    block.plan(next);
  }
  stage.finish();
  result.draws = std::move(draws);

  result.findings = judge_chains(context.target.judged_names(), of_all_draws);
  find_modes(context, result);
  result.marginals = std::move(of_all_draws);
  if (block.thin() > 1) {
    result.statistics.push_back({"thinning", static_cast<double>(block.thin())});
    result.notes.push_back(
        fmt::format("One draw in {} is kept. Means, sds and the bulk ESS use all draws, and the "
                    "rest those kept.",
                    block.thin()));
  }
  if (stuck || (!result.findings.empty() && result.modes.size() > 1)) {
    for (Finding& finding : result.findings) finding.remedy = Remedy::other_sampler;
  }
  if (stopped) result.findings.push_back(*stopped);
  return result;
}

void require_storable(const RunContext& context, i64 chains, std::optional<int> fixed_length) {
  // Warm-up keeps a window of up to half its draws.
  const i64 length =
      std::max<i64>(fixed_length.value_or(shortest), context.settings.warmup.value_or(0));
  if (static_cast<double>(chains) * length * context.target.values_per_draw() > max_stored_values) {
    throw InputError(
        fmt::format("{} chains of {} draws of {} parameters pass the limit of {} stored values. "
                    "Lower --chains, --warmup or --draws.",
                    chains, length, context.dim(), max_stored_values));
  }
  require_room(context, static_cast<double>(chains) * fixed_length.value_or(shortest),
               context.keeps_details() ? trait_count : 1);
}

std::optional<int> fixed_length(const Settings& settings, int classic_length) {
  if (settings.classic && !settings.ess) return settings.draws.value_or(classic_length);
  return settings.draws;
}

int chains_for_target(const RunContext& context, double ess_per_chain, int fewest) {
  // A GPU's chains cost nothing until they fill it, so there they are as short as can be judged.
  if (!context.device().is_host()) ess_per_chain = std::min<double>(ess_per_chain, shortest);
  const double wanted =
      std::max<double>(fewest, std::min<double>(context.settings.ess_target() / ess_per_chain,
                                                context.backend.full_width()));
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(wanted)));
}

}  // namespace tercet
