#include "host/samplers/frugal/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/frugal/summits.hpp"
#include "host/samplers/nested/weighted_points.hpp"
#include "host/stats/log_sum.hpp"
#include "host/stats/weighted.hpp"

namespace tercet::frugal {
namespace {

constexpr int fewest_prior_draws = 4096;
constexpr int most_prior_draws = 32768;
constexpr int most_idle_rounds = 8;
constexpr int most_attempts = 4;
constexpr double least_efficiency = 0.02;
// Apart from the streams of a nested run, which may follow.
constexpr u32 first_round = u32{4002} << 20;
constexpr const char* no_fit = "no mixture fitted the posterior";

// Most of the prior is level, and that floor is not negligible. Nothing there leads to a narrow
// peak, so only more draws can find one.
bool has_floor(std::vector<double> log_like) {
  const double log_z = normalize(log_like).log_sum - std::log(log_like.size());
  std::ranges::sort(log_like);
  const double upper = log_like[3 * log_like.size() / 4];
  return upper - log_like[log_like.size() / 4] < 1 && upper > log_z + std::log(1e-3);
}

class Plan {
 public:
  explicit Plan(Journal& journal)
      : journal_(journal),
        context_(journal.context),
        dim_(context_.dim()),
        bumps_({prior_bump(dim_)}) {}

  Result run() {
    draw_from_prior();
    temper();
    settle(2);
    cover_missed_summits();
    cover_top();
    for (int attempt = 1; !journal_.limit_reached(); ++attempt) {
      context_.mark_warmed_up();
      Round round = {Blend(bumps_, 0.05), next_round_++};
      if (std::optional<Result> result = conclude(round)) return std::move(*result);
      if (attempt == most_attempts) throw FrugalRefusal(no_fit);
      recent_.add(std::move(round));
      fit();
      settle(2);
    }
    return summarize(recent_.scores(), recent_.log_like(), normalize(recent_.log_weights(1)),
                     journal_.limit_reached());
  }

 private:
  // Enough to fit the bumps' centres and covariances.
  double wanted_ess() const { return 100 + bumps_.size() * dim_ * (dim_ + 3.0); }
  double log_z() const { return normalize(recent_.log_weights(1)).log_sum; }
  double ess_at(double power) const {
    return kish_ess(normalize(recent_.log_weights(power)).weights);
  }

  void draw_from_prior() {
    Round round = {Blend(dim_), next_round_++};
    const auto finite = [&] {
      return round.size() - std::ranges::count(round.log_like, -infinity());
    };
    do {
      context_.report("searching the prior", 0);
      round.draw(journal_, std::max(fewest_prior_draws, round.size()));
    } while (round.size() < most_prior_draws && !journal_.limit_reached() &&
             (finite() < 10 + dim_ || has_floor(round.log_like)));
    if (finite() == 0) throw_nowhere_finite(round.size());
    prior_draws_ = round.size();
    first_leads_ = find_leads(round, fewest_prior_draws, 64);
    recent_.add(std::move(round));
  }

  // As far as the points at hand still give the wanted ESS.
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

  void fit() {
    const Normalized sample = normalize(recent_.log_weights(power_));
    if (sample.log_sum == -infinity()) throw FrugalRefusal(no_fit);
    bumps_ = refit(bumps_, recent_.scores(), sample.weights);
  }

  Round explore() {
    // By now nested sampling is the better use of further calls.
    if (spent_ > 50'000 + 20'000 * dim_ || (bumps_.size() >= most_bumps && dim_ > 4))
      throw FrugalRefusal(no_fit);
    Round round = {Blend(bumps_, 0.3), next_round_++};
    round.draw(journal_, static_cast<int>(4 * wanted_ess()));
    spent_ += round.size();
    return round;
  }

  void temper() {
    double first_power = 1;
    for (int idle = 0; !journal_.limit_reached();) {
      idle = raise_power() ? 0 : idle + 1;
      if (idle > most_idle_rounds) throw FrugalRefusal(no_fit);
      fit();
      if (power_ == 1) return;
      if (idle == 0) first_power = std::min(first_power, power_);
      context_.report("tempering", idle > 0 ? 0 : 1 - std::log(power_) / std::log(first_power));
      Round round = explore();
      for (Lead& lead : find_leads(round, std::min(round.size() / 2, 2000), 3)) {
        if (!lead.better.empty()) late_leads_.push_back(std::move(lead));
      }
      recent_.add(std::move(round));
    }
  }

  // At full power, until the mixture stops growing.
  void settle(int fewest_rounds) {
    constexpr int most_rounds = 6;
    for (int done = 1; done <= most_rounds && !journal_.limit_reached(); ++done) {
      context_.report("fitting", static_cast<double>(done) / most_rounds);
      const std::size_t before = bumps_.size();
      recent_.add(explore());
      fit();
      if (done >= fewest_rounds && bumps_.size() <= before && ess_at(1) > 2 * wanted_ess()) return;
    }
  }

  void cover_missed_summits() {
    if (journal_.limit_reached()) return;
    context_.report("searching for modes", 0);
    const std::optional<Bumps> missed =
        find_missed_summits(journal_, first_leads_, late_leads_, bumps_, log_z());
    if (!missed) throw FrugalRefusal("the likelihood has too many peaks to be sure of them all");
    bumps_.insert(bumps_.end(), missed->begin(), missed->end());
    if (!missed->empty()) settle(4);
  }

  // A spike at the top needs one more bump. If the way up stays thinly covered even so, the
  // posterior narrows like a funnel, and the draws would miss its neck with no sign of it.
  void cover_top() {
    const std::vector<Lead> best = find_leads(recent_.latest(), 20 * dim_, 1);
    if (best.empty() || journal_.limit_reached()) return;
    const Ascent ascent = ascend(journal_, best[0], log_z());
    if (heaviest_on(ascent, bumps_, log_z()) < 10) return;
    bumps_.push_back(ascent.summit);
    settle(4);
    if (heaviest_on(ascent, bumps_, log_z()) > 30 && !journal_.limit_reached())
      throw FrugalRefusal("the posterior narrows to a point, as a funnel does");
  }

  // Draws until the targets are met. Nothing if a few weights stand out, since they mark a part of
  // the posterior that the mixture covers thinly, and the errors would be too small.
  std::optional<Result> conclude(Round& round) const {
    const Settings& settings = context_.settings;
    const double goal = std::max(settings.ess_target(), 5 * least_ess);
    const double most = max_stored_values / (dim_ + 2.0);
    for (double wanted = std::min<double>(goal, fewest_prior_draws);;) {
      round.draw(journal_, static_cast<int>(std::ceil(wanted)) - round.size());
      std::vector<double> log_weights = round.blend.log_densities(round.scores);
      for (int k = 0; k < round.size(); ++k)
        log_weights[k] = round.log_like[k] - log_weights[k] - std::log(round.size());
      const Normalized sample = normalize(log_weights);
      if (sample.log_sum == -infinity()) return std::nullopt;
      const double ess = kish_ess(sample.weights);
      const double precision = settings.log_z_err.value_or(infinity());
      const double growth =
          std::max(goal / ess, (1 / ess - 1.0 / round.size()) / precision / precision);
      context_.report("importance sampling", 1 / growth);

      const std::optional<Finding> limit = growth <= 1            ? std::nullopt
                                           : round.size() >= most ? storage_limit()
                                                                  : journal_.limit_reached();
      const double variance_share = std::pow(std::ranges::max(sample.weights), 2) * ess;
      const double tail = pareto_k(sample.weights);
      const bool is_uneven = ess < least_efficiency * round.size() || variance_share > 0.1 ||
                             (growth <= 1 && variance_share > 0.01 && tail > 0.5);
      if (is_uneven && !limit) return std::nullopt;
      if (growth <= 1 || limit) {
        Result result = summarize(round.scores, round.log_like, sample, limit);
        result.statistics.push_back({"pareto_k", tail});
        return result;
      }
      wanted = std::min(std::min(1.02 * growth, 4.0) * round.size(), most);
    }
  }

  Result summarize(std::span<const double> scores, std::span<const double> log_like,
                   const Normalized& sample, const std::optional<Finding>& limit) const {
    if (sample.log_sum == -infinity()) throw FrugalRefusal(no_fit);
    context_.mark_sampled();
    WeightedPoints points;
    points.points = {context_.device(), quantiles_of(scores)};
    points.weights = {context_.device(), sample.weights};
    points.log_like = {context_.device(), log_like};
    points.log_z = sample.log_sum;
    points.log_z_err =
        std::sqrt(std::max(0.0, 1 / kish_ess(sample.weights) - 1.0 / log_like.size()));
    if (limit) points.findings.push_back(*limit);
    Result result = summarize_weighted_points(context_, points);
    result.method = fmt::format(
        "frugal plan: {} rounds of fitting, then {} importance draws from {} components",
        next_round_ - first_round - 1, log_like.size(), bumps_.size());
    result.statistics.push_back({"smallest_visible_volume", 3.0 / prior_draws_});
    return result;
  }

  Journal& journal_;
  RunContext& context_;
  int dim_;
  Bumps bumps_;
  RecentRounds recent_;
  double power_ = 1e-305;  // Not 0, which times -inf is NaN.
  u32 next_round_ = first_round;
  int prior_draws_ = 0;
  int spent_ = 0;
  std::vector<Lead> first_leads_;
  std::vector<Lead> late_leads_;
};

}  // namespace
}  // namespace tercet::frugal

namespace tercet {

Result run_frugal(RunContext& context) {
  frugal::Journal journal(context);
  try {
    Result result = frugal::Plan(journal).run();
    journal.finish();
    return result;
  } catch (const FrugalRefusal&) {
    journal.finish();
    throw;
  }
}

}  // namespace tercet
