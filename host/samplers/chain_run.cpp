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

// Batch means give no tail ESS, so where they stand in for the draws the bulk ESS is judged alone.
std::vector<Marginal> as_judged(std::vector<Marginal> marginals, bool has_batch_means) {
  for (Marginal& marginal : marginals) {
    if (has_batch_means && std::isnan(marginal.ess_tail)) marginal.ess_tail = marginal.ess_bulk;
  }
  return marginals;
}

class ChainRun {
 public:
  ChainRun(RunContext& context, ChainSource& source, std::optional<int> fixed_length)
      : context_(context),
        source_(source),
        fixed_length_(fixed_length),
        shown_(source.shown_draws()),
        ess_target_(shown_ ? shown_->ess_target : context.settings.ess_target()),
        block_(context, source) {}

  Result run(std::string name) {
    Stage stage(context_, std::move(name), [&](Fields& fields) {
      source_.serialize(fields);
      // Release 0.1.0 stored Gibbs draws in another form. Those chains go on without them.
      if (shown_ && !fields.has("checks")) return;
      fields("draws", block_);
      fields("checks", checks_);
    });
    do {
      make_block();
    } while (extend());
    stage.finish();
    return finish();
  }

 private:
  bool has_batch_means() const { return shown_ && block_.thin() > 1; }

  // The most draws of each chain that are kept, if the run may be thinned.
  std::optional<i64> most_kept() const {
    const std::optional<double> values = source_.most_kept_values();
    if (!values) return std::nullopt;
    const double of_chain = *values / source_.chains();
    if (shown_)
      return std::max<i64>(16, of_chain / shown_->names.size()) / shown_->per_step *
             shown_->per_step;
    if (fixed_length_ || source_.chains() < fewest_summarized_chains) return std::nullopt;
    return std::max<i64>(shortest + shortest / 4, of_chain / context_.target.values_per_draw());
  }

  i64 longest() const {
    if (shown_) return max_stored_values / 8 / source_.chains();  // Some columns are never thinned.
    if (most_kept()) return longest_thinned;
    return static_cast<i64>(
        std::min<double>(1.0 * max_stored_values / context_.target.values_per_draw(),
                         draws_that_fit(context_, source_.traits())) /
        source_.chains());
  }

  // A fixed length that needs thinning is reached in rounds, so that a limit leaves some draws
  // kept.
  i64 opening_length() const {
    if (!fixed_length_)
      return static_cast<i64>(
          std::min<double>(source_.first_length(ess_target_ / source_.chains()),
                           most_kept().value_or(std::max(shortest, longest()))));
    return std::min<i64>(*fixed_length_,
                         std::max(most_kept().value_or(*fixed_length_), 16 * block_.length()));
  }

  void plan(i64 length) {
    if (const std::optional<i64> most = most_kept()) block_.thin_for(length, *most, of_kept_);
    block_.plan(length);
  }

  // Fills the planned block, as far as the limits allow, and summarises all draws so far.
  void make_block() {
    for (;;) {
      source_.warm_up();
      if (block_.length() == 0) context_.mark_warmed_up();
      if (block_.is_full() && block_.length() < fixed_length_.value_or(1)) plan(opening_length());
      planned_ = block_.length();
      block_.fill("sampling");
      context_.mark_sampled();
      if (fixed_length_ && planned_ >= *fixed_length_) break;
      if (context_.limit_reached()) break;
      if (fixed_length_) continue;
      if ((context_.has_successor && affordable_growth() < 2) || !source_.retune()) break;
      block_.clear();
      checks_.clear();
    }
    // Batch means give every figure that is judged, so the kept draws can wait for the end.
    of_kept_ = has_batch_means() ? std::vector<Marginal>(block_.draws.dim())
               : shown_          ? summarize_columns(context_, block_.draws)
                        : summarize_draws(context_, block_.draws, source_.chains_per_group());
    of_all_ = block_.refined(of_kept_);
  }

  // The factor by which the run's cost so far may grow for the sake of the default ESS.
  double affordable_growth() const {
    if (context_.has_goal() || shown_) return infinity();
    const auto spent = static_cast<double>(context_.calls() - calls_before_);
    const double share = context_.has_successor ? 0.3 : 1;
    const double budget = share * context_.call_budget(context_.target.has_gradient);
    return std::min(budget, spent + context_.calls_within_limits()) / spent;
  }

  // Plans a longer block, and returns true, unless the chains pass or must stop.
  bool extend() {
    const Worst worst(as_judged(of_all_, has_batch_means()));
    const double needed =
        std::max({least_ess / worst.ess_bulk.value, least_ess / worst.ess_tail.value,
                  (worst.rhat.value - 1) / (rhat_limit(of_all_.size()) - 1),
                  source_.length_needed(worst) / block_.length()});
    const double wished = ess_target_ / worst.ess_bulk.value;
    const double affordable = affordable_growth();
    const double shortfall = std::max(needed, std::min(wished, affordable < 1.3 ? 0 : affordable));
    if (fixed_length_ ? block_.length() >= std::max<i64>(planned_, *fixed_length_) : shortfall <= 1)
      return false;
    const Check check = {planned_, worst.ess_bulk.value, std::pow(worst.rhat.value, 2) - 1};
    stopped_ = context_.limit_reached();
    if (!stopped_ && source_.stops_when_stuck() && is_stuck(checks_, check))
      stopped_ = {.rule = Rule::no_progress, .remedy = Remedy::other_sampler};
    if (!stopped_ && context_.has_successor && needed > affordable && affordable < 3)
      stopped_ = {.rule = Rule::no_progress, .remedy = Remedy::other_sampler};
    if (!stopped_ && planned_ >= longest()) stopped_ = storage_limit();
    if (stopped_) return false;
    checks_.push_back(check);
    const double next = std::ceil(source_.growth(shortfall, worst, planned_) * planned_);
    plan(std::min(longest(), static_cast<i64>(next)));
    return true;
  }

  Result finish() {
    Result result;
    result.chains_per_group = source_.chains_per_group();
    result.draws = std::move(block_.draws);
    if (shown_) result.draws = std::move(result.draws).moved_to(host_device());
    if (has_batch_means()) of_all_ = block_.refined(summarize_columns(context_, result.draws));
    result.findings = judge_chains(
        shown_ ? shown_->names : std::span<const std::string>(context_.target.judged_names()),
        as_judged(of_all_, has_batch_means()));
    if (!shown_) {
      result.marginals = std::move(of_kept_);
      const std::size_t crossings = find_chain_modes(context_, result);
      if (has_modes(result.modes)) judge_crossings(result.modes.size(), crossings, result.findings);
    }
    result.marginals = std::move(of_all_);
    if (block_.thin() > 1) {
      result.statistics.push_back({"thinning", static_cast<double>(block_.thin())});
      result.notes.push_back(
          shown_
              ? fmt::format("One draw in {} was kept, to fit in --draw-memory. The coefficients' "
                            "quantiles come from those {}, and their other figures from all.",
                            block_.thin(), result.draws.count())
              : fmt::format(
                    "One draw in {} is kept. Means, sds and the bulk ESS use all draws, and the "
                    "rest those kept.",
                    block_.thin()));
    }
    if ((stopped_ && stopped_->rule == Rule::no_progress) || result.modes.size() > 1) {
      for (Finding& finding : result.findings) finding.remedy = Remedy::other_sampler;
    }
    if (stopped_) result.findings.push_back(*stopped_);
    return result;
  }

  RunContext& context_;
  ChainSource& source_;
  std::optional<int> fixed_length_;
  std::optional<ShownDraws> shown_;
  double ess_target_;
  u64 calls_before_ = context_.calls();
  ChainBlock block_;
  i64 planned_ = 0;  // The length of the last block, before any limit cut it short.
  std::vector<Check> checks_;
  std::vector<Marginal> of_kept_;
  std::vector<Marginal> of_all_;
  std::optional<Finding> stopped_;
};

}  // namespace

Result run_chains(RunContext& context, std::string name, ChainSource& source,
                  std::optional<int> fixed_length) {
  return ChainRun(context, source, fixed_length).run(std::move(name));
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

int chains_for_target(const RunContext& context, double ess_per_chain, int fewest) {
  // A GPU's chains cost nothing until they fill it, so there they are as short as can be judged.
  if (!context.device().is_host()) ess_per_chain = std::min<double>(ess_per_chain, shortest);
  const double wanted =
      std::max<double>(fewest, std::min<double>(context.settings.ess_target() / ess_per_chain,
                                                context.backend.full_width()));
  return static_cast<int>(std::bit_floor(static_cast<unsigned>(wanted)));
}

}  // namespace tercet
