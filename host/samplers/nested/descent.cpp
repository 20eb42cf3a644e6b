#include "host/samplers/nested/descent.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/base/memory.hpp"
#include "host/samplers/nested/graveyard.hpp"
#include "host/samplers/stage.hpp"
#include "host/samplers/storage.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet {
namespace {

// Near enough to one death at a time for the textbook's error, and wide enough for SIMD lanes.
constexpr int classic_rounds_per_e_fold = 32;

struct Replacement {
  std::string_view name;
  int moves_per_jump;
  bool slices;
  int most_moves;
};

// Ellipsoids hug a region of few dimensions, so draws from them are often accepted. With more
// they are mostly empty, and with many a random walk's fixed step size is too brittle.
Replacement choose_replacement(int dim, bool classic) {
  if (classic) return {"multi-ellipsoid random walks", 0, false, 20 + dim};
  if (dim <= 5) return {"region draws", 2, false, 20 + 4 * dim};
  if (dim <= 10) return {"random walks", 4, false, 10 * dim};
  return {"slices", 8, true, 3 * dim};
}

class Descender {
 public:
  Descender(RunContext& context, const DescentPlan& plan)
      : context_(context),
        plan_(plan),
        dim_(context.dim()),
        wanted_(plan.live_points),
        replacement_(choose_replacement(dim_, plan.classic)),
        moves_(plan.moves.value_or(replacement_.most_moves)),
        round_(plan.run << 20),
        live_(context.device(), dim_),
        tallies_(context.device(), wanted_),
        bound_(context.device()),
        graveyard_(context.device()) {}

  Descent run() && {
    descent_.run = plan_.run;
    descent_.first_step = round_;
    descent_.smallest_visible_volume = 3.0 / (plan_.surplus * wanted_);
    Stage stage(context_, "descent-" + std::to_string(plan_.run),
                [this](Fields& fields) { serialize(fields); });
    if (graveyard_.size() == 0) draw_from_prior();
    const double most_points = draws_that_fit(context_, 5);
    for (;; ++round_) {
      ranked_ = live_.rank();
      const double best = ranked_.back();
      if (best == -infinity()) throw_nowhere_finite(live());
      const double remaining = log_add(0, best + graveyard_.log_volume() - graveyard_.log_z());
      context_.report("nested sampling", std::exp(-remaining / 10));
      const int deaths = count_deaths();
      if (remaining < plan_.dlogz || deaths == 0) break;
      const bool is_full = static_cast<double>(graveyard_.size()) + live() + deaths > most_points;
      if (const auto limit = is_full ? storage_limit() : context_.limit_reached()) {
        descent_.dead.findings.push_back(*limit);
        break;
      }
      graveyard_.bury(live_, ranked_, deaths);
      update_bound();
      replace(ranked_[deaths - 1]);
    }
    stage.finish();
    graveyard_.bury(live_, ranked_, live());
    std::move(graveyard_).finish(descent_);
    descent_.replacement = replacement_.name;
    descent_.insertion_z = rank_variance_ > 0 ? rank_excess_ / std::sqrt(rank_variance_) : 0;
    descent_.acceptance = accepted_steps_ / steps_;
    return std::move(descent_);
  }

 private:
  int live() const { return live_.size(); }

  void serialize(Fields& fields) {
    fields("round", round_);
    fields("live_points", live_.points);
    fields("live_log_like", live_.log_like);
    fields("live_log_like_birth", live_.births);
    graveyard_.serialize(fields, dim_);
    fields("levels", descent_.levels);
    fields("bound_log_volume", bound_log_volume_);
    fields("moves", moves_);
    fields("step_scale", step_scale_);
    fields("steps", steps_);
    fields("accepted_steps", accepted_steps_);
    fields("rank_excess", rank_excess_);
    fields("rank_variance", rank_variance_);
    if (!fields.restores()) return;
    fields.require(live_.points.size() == i64{live()} * dim_ && live_.births.size() == live());
    fields.require(graveyard_.size() == 0 || (live() >= wanted_ && !descent_.levels.empty()));
    std::size_t deaths = 0;
    for (const Level& level : descent_.levels) {
      fields.require(std::exchange(deaths, level.first_death) <= level.first_death &&
                     deaths <= graveyard_.size() && !level.clusters.empty());
      for (const Cluster& cluster : level.clusters) fields.require(cluster.has_dim(dim_));
    }
    if (!descent_.levels.empty()) set_bound(descent_.levels.back().clusters);
  }

  void draw_from_prior() {
    const i64 total = i64{plan_.surplus} * wanted_;
    // With the copies that sorting and a checkpoint make, and the matrices of a few ellipsoids.
    require_memory(sizeof(double) * (4.0 * total * (dim_ + 5) + 16.0 * dim_ * dim_),
                   "nested sampling", "Lower --live-points, or use --sampler nuts.");
    while (live() < total) {
      const i64 first = live();
      const auto count = static_cast<int>(std::min(total - first, context_.calls_per_launch()));
      live_.add_from_prior(count, context_.settings.seed, plan_.run);
      Buffer<double> log_prior(context_.device(), count);
      context_.run(EvaluateJob<Space::unit>{{count, dim_},
                                            live_.points.data() + first * dim_,
                                            live_.log_like.data() + first,
                                            log_prior.data(),
                                            nullptr,
                                            0});
      context_.safe_point();
      if (live() >= wanted_ && live() < total && context_.limit_reached()) return;
    }
  }

  // Ties die together, unless that would leave no survivor.
  int count_deaths() const {
    const int batch = plan_.classic ? wanted_ / classic_rounds_per_e_fold : wanted_ / 2;
    const double threshold = ranked_[live() - wanted_ + std::max(batch, 1) - 1];
    const auto end = threshold < ranked_.back() ? std::ranges::upper_bound(ranked_, threshold)
                                                : std::ranges::lower_bound(ranked_, threshold);
    return static_cast<int>(end - ranked_.begin());
  }

  void update_bound() {
    if (graveyard_.log_volume() > bound_log_volume_ - 0.6) return;
    bound_log_volume_ = graveyard_.log_volume();
    descent_.levels.push_back(
        {find_clusters(live_.points.download(), dim_, bound_log_volume_), 0, graveyard_.size()});
    set_bound(descent_.levels.back().clusters);
  }

  void set_bound(std::vector<Cluster> clusters) {
    std::vector<double> log_volumes;
    log_volumes.reserve(clusters.size());
    for (const Cluster& cluster : clusters) log_volumes.push_back(cluster.log_volume);
    const std::vector<double> weights = normalize(log_volumes).weights;
    for (std::size_t k = 0; k < clusters.size(); ++k) clusters[k].share = weights[k];
    bound_.assign(clusters);
  }

  // The scale and the length of the walks follow from the round before, never from their own luck.
  void replace(double threshold) {
    const int survivors = live();
    const int walkers = std::max(0, wanted_ - survivors);
    if (walkers == 0) return;
    live_.add_places(walkers, threshold);
    context_.run(WalkJob{{walkers, dim_, 1, moves_ * (replacement_.slices ? 4 : 1)},
                         context_.settings.seed,
                         context_.priors(),
                         round_,
                         moves_,
                         replacement_.moves_per_jump,
                         replacement_.slices,
                         step_scale_,
                         threshold,
                         bound_.on_device(),
                         survivors,
                         live_.points.data(),
                         live_.log_like.data(),
                         tallies_.data()});
    const Newcomers newcomers = live_.judge_newcomers(survivors, tallies_.data());
    // The Mann-Whitney statistic.
    rank_excess_ += newcomers.rank_excess;
    rank_variance_ += walkers * (live() + 1.0) / (12 * survivors);
    adapt_walks(newcomers);
  }

  void adapt_walks(const Newcomers& walks) {
    steps_ += walks.steps;
    accepted_steps_ += walks.accepted_steps;
    const double gain = plan_.classic ? 0.5 : 2;
    step_scale_ =
        std::min(2.0, step_scale_ * std::exp(gain * (walks.accepted_steps / walks.steps - 0.4)));
    if (plan_.classic || plan_.moves) return;
    // A walker that has jumped has forgotten its start.
    constexpr double wanted_jumps = 2.5;
    const double enough =
        replacement_.moves_per_jump * std::ceil(wanted_jumps * walks.jumps / walks.accepted_jumps);
    moves_ = static_cast<int>(std::min<double>(replacement_.most_moves, enough));
  }

  RunContext& context_;
  const DescentPlan& plan_;
  int dim_;
  int wanted_;
  Replacement replacement_;
  int moves_;
  u32 round_;
  double step_scale_ = 0.5;
  double steps_ = 0;
  double accepted_steps_ = 0;
  double rank_excess_ = 0;
  double rank_variance_ = 0;
  LivePoints live_;
  std::vector<double> ranked_;  // The live points' log likelihoods at the start of the round.
  Buffer<WalkTally> tallies_;
  EllipsoidTable bound_;
  double bound_log_volume_ = infinity();
  Graveyard graveyard_;
  Descent descent_;
};

}  // namespace

Descent descend(RunContext& context, const DescentPlan& plan) {
  return Descender(context, plan).run();
}

}  // namespace tercet
