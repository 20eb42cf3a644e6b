#include "host/samplers/nested/descent.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/memory.hpp"
#include "host/samplers/log_sum.hpp"
#include "host/samplers/nested/graveyard.hpp"
#include "host/samplers/state/stage.hpp"
#include "host/samplers/storage.hpp"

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
        tallies_(wanted_),
        bound_(context.device()) {}

  Descent run() && {
    descent_.run = plan_.run;
    descent_.first_step = round_;
    descent_.smallest_visible_volume = 3.0 / (plan_.surplus * wanted_);
    Stage stage(context_, "descent-" + std::to_string(plan_.run),
                [this](Fields& fields) { name_state(fields); });
    if (graveyard_.size() == 0) draw_from_prior();
    const double most_points = draws_that_fit(context_, 5);
    for (;; ++round_) {
      order_.resize(log_like_.size());
      std::vector<double> sorted(order_.size());
      host_device().sort(log_like_.data(), live(), sorted.data(), order_.data());
      const double best = log_like_[order_.back()];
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
      const double threshold = log_like_[order_[deaths - 1]];
      kill(deaths);
      update_bound();
      replace(threshold);
    }
    stage.finish();
    kill(live());
    std::move(graveyard_).finish(descent_);
    auto end = descent_.dead.weights.end();
    for (auto level = descent_.levels.rbegin(); level != descent_.levels.rend(); ++level) {
      const auto begin = descent_.dead.weights.begin() + level->first_death;
      level->mass = std::accumulate(begin, std::exchange(end, begin), 0.0);
    }
    descent_.replacement = replacement_.name;
    descent_.insertion_z = rank_variance_ > 0 ? rank_excess_ / std::sqrt(rank_variance_) : 0;
    descent_.acceptance = accepted_steps_ / steps_;
    return std::move(descent_);
  }

 private:
  int live() const { return static_cast<int>(log_like_.size()); }

  void name_state(Fields& fields) {
    fields("round", round_);
    fields("live_points", points_);
    fields("live_log_like", log_like_);
    fields("live_log_like_birth", births_);
    graveyard_.name_state(fields, dim_);
    fields("levels", descent_.levels);
    fields("bound_log_volume", bound_log_volume_);
    fields("moves", moves_);
    fields("step_scale", step_scale_);
    fields("steps", steps_);
    fields("accepted_steps", accepted_steps_);
    fields("rank_excess", rank_excess_);
    fields("rank_variance", rank_variance_);
    if (!fields.restores()) return;
    fields.require(points_.size() == log_like_.size() * dim_ && births_.size() == log_like_.size());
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
      Evaluations start = context_.allocate_points(
          Space::unit, static_cast<int>(std::min(total - live(), context_.calls_per_launch())));
      for (int k = 0; k < start.count; ++k) {
        start.draw_from_prior(context_.target, k,
                              Random(context_.settings.seed, Purpose::live, live() + k, plan_.run));
      }
      context_.evaluate(start);
      points_.insert(points_.end(), start.point(0), start.point(start.count));
      log_like_.insert(log_like_.end(), start.log_like.begin(), start.log_like.end());
      births_.resize(log_like_.size(), -infinity());
      context_.safe_point();
    }
  }

  // Ties die together, unless that would leave no survivor.
  int count_deaths() const {
    const int batch = plan_.classic ? wanted_ / classic_rounds_per_e_fold : wanted_ / 2;
    const auto value = [&](int index) { return log_like_[index]; };
    const double threshold = value(order_[live() - wanted_ + std::max(batch, 1) - 1]);
    const auto end = threshold < value(order_.back())
                         ? std::ranges::upper_bound(order_, threshold, {}, value)
                         : std::ranges::lower_bound(order_, threshold, {}, value);
    return static_cast<int>(end - order_.begin());
  }

  // Leaves only the survivors.
  void kill(int deaths) {
    std::vector<double> points;
    std::vector<double> log_like;
    std::vector<double> births;
    for (int rank = 0; rank < live(); ++rank) {
      const double* point = &points_[i64{order_[rank]} * dim_];
      if (rank < deaths) {
        graveyard_.bury(point, dim_, log_like_[order_[rank]], births_[order_[rank]], live() - rank);
      } else {
        points.insert(points.end(), point, point + dim_);
        log_like.push_back(log_like_[order_[rank]]);
        births.push_back(births_[order_[rank]]);
      }
    }
    points_.assign(points.begin(), points.end());
    log_like_.assign(log_like.begin(), log_like.end());
    births_ = std::move(births);
  }

  void update_bound() {
    if (graveyard_.log_volume() > bound_log_volume_ - 0.6) return;
    bound_log_volume_ = graveyard_.log_volume();
    descent_.levels.push_back(
        {find_clusters(points_, dim_, bound_log_volume_), 0, graveyard_.size()});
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
    points_.resize(i64{survivors + walkers} * dim_);
    log_like_.resize(survivors + walkers);
    births_.resize(survivors + walkers, threshold);
    if (walkers == 0) return;
    Mirror<double> points(context_.device(), points_);
    Mirror<double> log_like(context_.device(), log_like_);
    Mirror<WalkTally> tallies(context_.device(), tallies_);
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
                         points.data(),
                         log_like.data(),
                         tallies.data()});
    points.fetch();
    log_like.fetch();
    tallies.fetch();
    rank_newcomers(survivors);
    adapt_walks(walkers);
  }

  // The Mann-Whitney statistic. The survivors are in order, and ties take their middle rank.
  void rank_newcomers(int survivors) {
    const auto old = std::span(log_like_).first(survivors);
    for (const double value : std::span(log_like_).subspan(survivors)) {
      const auto [first, last] = std::equal_range(old.begin(), old.end(), value);
      rank_excess_ += 0.5 * ((first - old.begin()) + (last - old.begin())) / survivors - 0.5;
    }
    rank_variance_ += (live() - survivors) * (live() + 1.0) / (12 * survivors);
  }

  void adapt_walks(int walkers) {
    double steps = 0;
    double accepted_steps = 0;
    double jumps = 0;
    double accepted_jumps = 0;
    for (const WalkTally& tally : std::span(tallies_).first(walkers)) {
      steps += tally.steps;
      accepted_steps += tally.accepted_steps;
      jumps += tally.jumps;
      accepted_jumps += tally.accepted_jumps;
    }
    steps_ += steps;
    accepted_steps_ += accepted_steps;
    const double gain = plan_.classic ? 0.5 : 2;
    step_scale_ = std::min(2.0, step_scale_ * std::exp(gain * (accepted_steps / steps - 0.4)));
    if (plan_.classic || plan_.moves) return;
    // A walker that has jumped has forgotten its start.
    constexpr double wanted_jumps = 2.5;
    const double enough =
        replacement_.moves_per_jump * std::ceil(wanted_jumps * jumps / accepted_jumps);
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
  std::vector<double> points_;
  std::vector<double> log_like_;
  std::vector<double> births_;
  std::vector<u32> order_;
  std::vector<WalkTally> tallies_;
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
