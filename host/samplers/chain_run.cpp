#include "host/samplers/chain_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "host/samplers/chain_summary.hpp"
#include "host/samplers/state/stage.hpp"
#include "host/samplers/storage.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

constexpr i64 shortest = 100;
constexpr double most_growth = 16;
constexpr std::string_view other_sampler =
    "The posterior may have several modes or a difficult shape: use --sampler auto.";

// The figures of one check, to tell later whether more draws helped.
struct Check {
  i64 length;
  double ess;
  double disagreement;  // R-hat^2 - 1. Like 1 / ESS, it falls as 1 / length in chains that mix.

  void name_state(Fields& fields) {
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

void find_modes(RunContext& context, Result& result) {
  const std::size_t crossings = find_chain_modes(context, result);
  if (has_modes(result.modes) && crossings < least_crossings) {
    result.findings.push_back(
        {fmt::format("The draws lie in {} modes, and chains crossed between them {} times: too "
                     "seldom to weigh them.",
                     result.modes.size(), crossings),
         std::string(other_sampler)});
  }
}

}  // namespace

void ChainBlock::clear() {
  draws = Draws(context_.dim(), source_.chains(), 0, source_.traits(), context_.device());
  filled_ = 0;
}

void ChainBlock::plan(i64 length) {
  if (draws.length() == 0) clear();
  draws.resize(length);
  slice_ = std::max<i64>(source_.draws_per_slice(), (length - filled_) / 64);
}

void ChainBlock::fill(std::string_view stage) {
  const i64 length = draws.length();
  while (filled_ < length && (filled_ == 0 || !context_.limit_reached())) {
    const double calls_per_draw = source_.chains() * source_.calls_per_draw();
    const auto slice = static_cast<i64>(
        std::min<double>(slice_, context_.calls_per_launch() / calls_per_draw + 1));
    const i64 count = length - filled_ < 2 * slice ? length - filled_ : slice;
    source_.advance(static_cast<int>(count), draws.sink(filled_));
    filled_ += count;
    context_.report(stage, static_cast<double>(filled_) / length);
  }
  if (filled_ < length) draws.resize(filled_);
}

void ChainBlock::name_state(Fields& fields) {
  if (fields.restores() || draws.length() == 0) clear();
  draws.name_state(fields, filled_);
  fields("slice", slice_);
  fields.require(slice_ > 0 && slice_ <= max_stored_values);
}

Result run_chains(RunContext& context, std::string name, ChainSource& source,
                  std::optional<int> fixed_length) {
  ChainBlock block(context, source);
  std::vector<Check> checks;
  Stage stage(context, std::move(name), [&](Fields& fields) {
    source.name_state(fields);
    fields("draws", block);
    fields("checks", checks);
  });
  const auto longest =
      static_cast<i64>(std::min<double>(1.0 * max_stored_values / context.target.values_per_draw(),
                                        draws_that_fit(context, source.traits())) /
                       source.chains());
  // A short first block shows how long the chains must be, so that one more check usually ends it.
  const double ideal = context.settings.ess_target() / source.chains();
  const i64 first_length =
      fixed_length.value_or(std::max(shortest, std::min(static_cast<i64>(ideal / 6), longest)));

  Result result;
  result.chains_per_group = source.chains_per_group();
  Draws& draws = block.draws;
  std::optional<Finding> stopped;
  bool stuck = false;
  for (;;) {
    source.warm_up();
    if (draws.length() == 0) context.mark_warmed_up();
    if (draws.length() < fixed_length.value_or(1)) block.plan(first_length);
    const i64 length = draws.length();
    block.fill("sampling");
    context.mark_sampled();
    if (!fixed_length && !context.limit_reached() && source.retune()) {
      block.clear();
      checks.clear();
      continue;
    }
    result.marginals = summarize_draws(context, draws, source.chains_per_group());
    const Worst worst(result.marginals);
    const double growth = shortfall(context, source, worst, draws.length());
    if (fixed_length ? draws.length() == length : growth <= 1) break;

    const Check check = {length, worst.ess_bulk.value, std::pow(worst.rhat.value, 2) - 1};
    stopped = context.limit_reached();
    if (!stopped && is_stuck(checks, check)) {
      stuck = true;
      stopped = {"The run stopped early: four times the draws brought it no closer to converging.",
                 std::string(other_sampler)};
    } else if (!stopped && length >= longest) {
      stopped = storage_limit();
    }
    if (stopped) break;
    checks.push_back(check);
    // Chains that barely mix say little of the length that they need.
    const bool mixing = worst.ess_bulk.value > 5 * source.chains();
    // Falling just short costs a further check, and a long extrapolation is the less certain.
    const double margin = growth > 3 ? 1.16 : 1.08;
    const double factor = std::clamp(margin * growth, 1.15, mixing ? most_growth : 4);
    block.plan(std::min(longest, static_cast<i64>(std::ceil(factor * length))));
  }
  stage.finish();
  result.draws = std::move(draws);

  result.findings = judge_chains(context.target.judged_names(), result.marginals);
  find_modes(context, result);
  if (stuck || (!result.findings.empty() && result.modes.size() > 1)) {
    for (Finding& finding : result.findings) finding.advice = other_sampler;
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
