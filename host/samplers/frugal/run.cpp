#include "host/samplers/frugal/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/frugal/maxima.hpp"
#include "host/samplers/importance.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet::frugal {
namespace {

constexpr int fewest_prior_draws = 4096;
constexpr int most_prior_draws = 32768;
constexpr int most_idle_rounds = 8;
// Apart from the random streams of a nested run, which may follow.
constexpr u32 first_round = u32{4002} << 20;
constexpr const char* no_fit = "no mixture fitted the posterior";

// Whether the likelihood is level over most of the prior, and not negligible there. No slope then
// leads to a narrow peak, so only more draws can find one.
bool has_floor(std::vector<double> log_like) {
  const double log_z = normalize(log_like).log_sum - std::log(log_like.size());
  std::ranges::sort(log_like);
  const double upper = log_like[3 * log_like.size() / 4];
  return upper - log_like[log_like.size() / 4] < 1 && upper > log_z + std::log(1e-3);
}

void append_draws(std::span<const double> scores, std::span<const double> log_like,
                  std::span<const double> log_weights, ImportanceSample& sample) {
  append(sample.points, quantiles_of(scores));
  append(sample.log_like, log_like);
  append(sample.log_weights, log_weights);
}

class Plan {
 public:
  explicit Plan(CallLog& calls) : calls_(calls), context_(calls.context), dim_(context_.dim()) {
    std::vector<double> identity(i64{dim_} * dim_);
    for (int i = 0; i < dim_; ++i) identity[i * dim_ + i] = 1;
    fit_ = {component_of(1, std::vector<double>(dim_), identity)};
  }

  Result run() {
    draw_from_prior();
    temper();
    refine(2);
    cover_missed_maxima();
    cover_highest_point();
    for (int attempt = 1; !calls_.limit_reached(); ++attempt) {
      if (attempt > most_importance_attempts) throw FrugalRefusal(no_fit);
      if (attempt > 1) {
        refit();
        refine(2);
        if (calls_.limit_reached()) break;
      }
      const ImportanceSample sample = draw_from_frozen_mixture();
      if (!sample.is_uneven) return summarize(sample);
    }
    // At a limit, the latest rounds are the best answer at hand.
    ImportanceSample sample(context_.device());
    std::vector<double> log_weights = recent_.log_weights(1);
    for (double& each : log_weights) each += std::log(log_weights.size());
    append_draws(recent_.scores, recent_.log_like, log_weights, sample);
    if (sample.normalize_weights().sum == 0) throw FrugalRefusal(no_fit);
    sample.pareto_k = pareto_k(context_.device(), span_of(sample.weights));
    if (const auto limit = calls_.limit_reached()) sample.findings.push_back(*limit);
    return summarize(sample);
  }

 private:
  // Enough to fit the components, each of which has d (d + 3) / 2 parameters.
  double wanted_ess() const { return 100 + fit_.size() * dim_ * (dim_ + 3.0); }
  double log_z() const { return normalize(recent_.log_weights(1)).log_sum; }
  double ess_at(double power) const {
    return kish_ess(normalize(recent_.log_weights(power)).weights);
  }

  void draw_from_prior() {
    Round round = {{dim_, Coordinates::normal_scores}, next_round_++};
    const auto finite = [&] {
      return round.size() - std::ranges::count(round.log_like, -infinity());
    };
    do {
      context_.report("searching the prior", 0);
      round.draw(calls_, std::max(fewest_prior_draws, round.size()));
    } while (round.size() < most_prior_draws && !calls_.limit_reached() &&
             (finite() < 10 + dim_ || has_floor(round.log_like)));
    if (finite() == 0) throw_nowhere_finite(round.size());
    prior_draws_ = round.size();
    first_starts_ = find_search_starts(round, fewest_prior_draws, 64);
    recent_.add(round);
  }

  // By bisection, as far as the points at hand still give the wanted ESS.
  bool raise_power() {
    if (ess_at(power_) < wanted_ess()) return false;
    double high = 1;
    if (ess_at(high) >= wanted_ess()) power_ = high;
    while (high > 1.02 * power_) {
      const double middle = std::sqrt(power_) * std::sqrt(high);
      (ess_at(middle) >= wanted_ess() ? power_ : high) = middle;
    }
    return true;
  }

  void refit() {
    const Normalized sample = normalize(recent_.log_weights(power_));
    if (sample.log_sum == -infinity()) throw FrugalRefusal(no_fit);
    fit_ = fit_shapes(fit_, recent_.scores, sample.weights);
  }

  void draw_round() {
    // Past these limits, nested sampling is the better use of further calls.
    if (spent_ > 50'000 + 20'000 * dim_ || (fit_.size() >= most_fitted_shapes && dim_ > 4))
      throw FrugalRefusal(no_fit);
    latest_ = {defensive_mixture(fit_, 0.3), next_round_++};
    latest_.draw(calls_, static_cast<int>(4 * wanted_ess()));
    spent_ += latest_.size();
    recent_.add(latest_);
  }

  void temper() {
    double first_power = 1;
    for (int idle = 0; !calls_.limit_reached();) {
      idle = raise_power() ? 0 : idle + 1;
      if (idle > most_idle_rounds) throw FrugalRefusal(no_fit);
      refit();
      if (power_ == 1) return;
      if (idle == 0) first_power = std::min(first_power, power_);
      context_.report("tempering", idle > 0 ? 0 : 1 - std::log(power_) / std::log(first_power));
      draw_round();
      for (SearchStart& start :
           find_search_starts(latest_, std::min(latest_.size() / 2, 2000), 3)) {
        if (!start.better.empty()) late_starts_.push_back(std::move(start));
      }
    }
  }

  // Rounds at full power, until the mixture stops growing.
  void refine(int fewest_rounds) {
    constexpr int most_rounds = 6;
    for (int done = 1; done <= most_rounds && !calls_.limit_reached(); ++done) {
      context_.report("fitting", static_cast<double>(done) / most_rounds);
      const std::size_t before = fit_.size();
      draw_round();
      refit();
      if (done >= fewest_rounds && fit_.size() <= before && ess_at(1) > 2 * wanted_ess()) return;
    }
  }

  void cover_missed_maxima() {
    if (calls_.limit_reached()) return;
    context_.report("searching for modes", 0);
    const auto missed = find_missed_maxima(calls_, first_starts_, late_starts_, fit_, log_z());
    if (!missed) throw FrugalRefusal("the likelihood has too many peaks to be sure of them all");
    fit_.insert(fit_.end(), missed->begin(), missed->end());
    if (!missed->empty()) refine(4);
  }

  // A spike at the maximum needs one more component. If the way there stays thinly covered even so,
  // the posterior narrows like a funnel, and the draws would miss its neck with no sign of it.
  void cover_highest_point() {
    const std::vector<SearchStart> best = find_search_starts(latest_, 20 * dim_, 1);
    if (best.empty() || calls_.limit_reached()) return;
    const LocalSearch search = maximize(calls_, best[0]);
    const auto worst = [&] {
      return largest_weight(search.trail, search.trail_values, fit_, log_z());
    };
    if (worst() < 10) return;
    fit_.push_back(search.normal_fit(log_z()));
    refine(4);
    if (worst() > 30 && !calls_.limit_reached())
      throw FrugalRefusal("the posterior narrows to a point, as a funnel does");
  }

  // If the weights are uneven, the draws join the recent rounds, for the next fit.
  ImportanceSample draw_from_frozen_mixture() {
    context_.mark_warmed_up();
    Round round = {defensive_mixture(fit_, 0.05), next_round_++};
    ImportanceGoal goal = importance_goal(context_.settings);
    goal.least_efficiency = 0.02;
    ImportanceSample sample(context_.device());
    // A short first batch shows a poor fit before many calls are spent on it.
    sample.planned_draws = std::min<double>(goal.ess, fewest_prior_draws);
    const auto add_draws = [&](int count) {
      round.draw(calls_, count);
      const auto scores = std::span(round.scores).subspan(sample.size() * dim_);
      const auto log_like = std::span(round.log_like).subspan(sample.size());
      std::vector<double> log_weights = round.mixture.log_densities(scores);
      std::ranges::transform(log_like, log_weights, log_weights.begin(), std::minus());
      append_draws(scores, log_like, log_weights, sample);
    };
    draw_by_importance(context_, goal, sample, add_draws, [&] { return calls_.limit_reached(); });
    if (sample.is_uneven) recent_.add(round);
    return sample;
  }

  Result summarize(const ImportanceSample& sample) const {
    context_.mark_sampled();
    Result result = summarize_weighted_points(context_, sample);
    result.method = fmt::format(
        "frugal plan: {} rounds of fitting, then {} importance draws from {} components",
        next_round_ - first_round - 1, sample.size(), fit_.size());
    result.statistics.push_back({"smallest_visible_volume", 3.0 / prior_draws_});
    result.statistics.push_back({"pareto_k", sample.pareto_k});
    return result;
  }

  CallLog& calls_;
  RunContext& context_;
  int dim_;
  Components fit_;
  Round latest_ = {};
  RecentRounds recent_;
  double power_ = 1e-305;  // Not 0, which times -inf is NaN.
  u32 next_round_ = first_round;
  int prior_draws_ = 0;
  int spent_ = 0;
  std::vector<SearchStart> first_starts_;  // Among the draws from the prior.
  std::vector<SearchStart> late_starts_;   // Among those of the tempered rounds.
};

}  // namespace
}  // namespace tercet::frugal

namespace tercet {

Result run_frugal(RunContext& context) {
  frugal::CallLog calls(context);
  try {
    Result result = frugal::Plan(calls).run();
    calls.finish();
    return result;
  } catch (const FrugalRefusal&) {
    calls.finish();
    throw;
  }
}

}  // namespace tercet
