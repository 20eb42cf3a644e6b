// Warms up Gibbs chains, and extends them until they pass or reach a limit.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/base/memory.hpp"
#include "host/base/watch.hpp"
#include "host/models/linear/plan.hpp"
#include "host/samplers/gibbs/chains.hpp"
#include "host/samplers/gibbs/keeper.hpp"
#include "host/samplers/stage.hpp"

namespace tercet::linear {
namespace {

constexpr double shortest = 64;
constexpr double most_growth = 8;

// Running sums give no tail ESS, so there the bulk's stands in.
std::vector<Marginal> as_judged(std::vector<Marginal> marginals, bool is_thinned) {
  for (Marginal& marginal : marginals) {
    if (is_thinned && std::isnan(marginal.ess_tail)) marginal.ess_tail = marginal.ess_bulk;
  }
  return marginals;
}

class GibbsRun {
 public:
  explicit GibbsRun(const Job& job)
      : job_(job),
        context_(job.context),
        settings_(context_.settings),
        target_(ess_target(job.model, settings_)),
        chains_(job.model.structure != Structure::shrinkage ? normal_chains(job)
                : job.model.is_tall()                       ? tall_chains(job)
                                                            : wide_chains(job)),
        warmup_(whole_steps(settings_.warmup.value_or(chains_->usual_warmup()))) {
    make_keeper();
  }

  Result run() {
    Stage stage(context_, "gibbs", [&](Fields& fields) {
      chains_->serialize(fields);
      if (fields.restores()) make_keeper();
      fields("warmup", warmup_);
      fields("warmed", warmed_);
      fields("draws", *keeper_);
    });
    warm_up();
    const std::optional<Finding> stopped = sample();
    stage.finish();
    return finish(stopped);
  }

 private:
  void make_keeper() {
    keeper_.emplace(job_.model, chains_->count(), most_kept_draws(job_.model, job_.options),
                    chains_->device());
  }

  i64 whole_steps(double draws) const {
    return chains_->draws_per_step() *
           static_cast<i64>(std::ceil(draws / chains_->draws_per_step()));
  }

  int next_slice(i64 left) const {
    return static_cast<int>(std::min<i64>(left, chains_->draws_per_slice()));
  }

  void warm_up() {
    while (keeper_->length() == 0 && warmed_ < warmup_ && !context_.limit_reached()) {
      const int draws = next_slice(warmup_ - warmed_);
      chains_->advance(warmed_, draws, nullptr);
      warmed_ += draws;
      context_.report("warm-up", static_cast<double>(warmed_) / warmup_);
    }
    if (keeper_->length() == 0) context_.mark_warmed_up();
  }

  void fill() {
    Keeper& keeper = *keeper_;
    while (keeper.length() < keeper.planned() &&
           (keeper.length() == 0 || !context_.limit_reached())) {
      if (keeper.length() > 0) lift_deadline();
      const int draws = next_slice(keeper.planned() - keeper.length());
      const Keep keep = keeper.next();
      chains_->advance(warmed_ + keeper.length(), draws, &keep);
      keeper.extend(draws);
      context_.report("sampling", static_cast<double>(keeper.length()) / keeper.planned());
    }
    context_.mark_sampled();
  }

  // Returns what stopped it early.
  std::optional<Finding> sample() {
    Keeper& keeper = *keeper_;
    const i64 first_length =
        whole_steps(settings_.draws.value_or(std::max(shortest, target_ / chains_->count() / 4)));
    if (keeper.planned() < (settings_.draws ? first_length : 1)) keeper.plan(first_length);
    for (;;) {
      fill();
      const bool is_whole = keeper.length() == keeper.planned();
      marginals_ = keeper.summarize(context_, false);
      const Worst worst(as_judged(marginals_, keeper.thinning() > 1));
      const double growth =
          std::max({target_ / worst.ess_bulk.value, least_ess / worst.ess_tail.value,
                    (worst.rhat.value - 1) / (rhat_limit(marginals_.size()) - 1)});
      if (settings_.draws ? is_whole : growth <= 1) return std::nullopt;
      if (auto limit = context_.limit_reached()) return limit;
      if (keeper.length() * chains_->count() > max_stored_values / 8) return storage_limit();
      // The least of many short chains' figures is far too low, so those grow cautiously.
      const double most =
          keeper.length() < 8 * shortest && marginals_.size() > most_narrow_coefficients
              ? 1.25
              : most_growth;
      keeper.plan(whole_steps(std::clamp(1.05 * growth, 1.15, most) * keeper.length()));
    }
  }

  Result finish(const std::optional<Finding>& stopped) {
    const i64 thinning = keeper_->thinning();
    Result result;
    result.sampler = Sampler::gibbs;
    result.chains_per_group = 1;
    result.marginals = thinning > 1 ? keeper_->summarize(context_, true) : std::move(marginals_);
    result.findings = judge_chains(job_.model.names, as_judged(result.marginals, thinning > 1));
    if (stopped) result.findings.push_back(*stopped);
    result.method = fmt::format("{} chains of {} warm-up + {} draws, {}", chains_->count(), warmed_,
                                keeper_->length(), chains_->method());
    result.statistics = {
        {"iterations", static_cast<double>(chains_->count() * (warmed_ + keeper_->length()))},
        {"thinning", static_cast<double>(thinning)}};
    result.draws = std::move(*keeper_).release();
    if (thinning > 1) {
      result.notes.push_back(
          fmt::format("One draw in {} was kept, to fit in --draw-memory. The coefficients' "
                      "quantiles come from those {}, and their other figures from all.",
                      thinning, result.draws.count()));
    }
    chains_->review(result);
    return result;
  }

  const Job& job_;
  RunContext& context_;
  const Settings& settings_;
  double target_;
  std::unique_ptr<Chains> chains_;
  i64 warmup_;
  i64 warmed_ = 0;
  std::optional<Keeper> keeper_;
  std::vector<Marginal> marginals_;
};

}  // namespace

Result run_gibbs(const Job& job) {
  // However they are thinned, a chain's state, sums and draws take about so many values of each.
  constexpr double least_values = 64;
  require_memory(
      least_values * sizeof(double) * job.model.size() * job.context.settings.chains.value_or(1),
      "the chains", "Lower --chains.");
  return GibbsRun(job).run();
}

}  // namespace tercet::linear
