#include "host/samplers/nested/descent.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/samplers/log_sum.hpp"

namespace tercet {
namespace {

constexpr int classic_live_points = 1000;
constexpr int default_live_points = 2000;
constexpr double default_dlogz = 0.01;
// A draw from the prior costs one call and a replacement many, so the run starts with a surplus.
constexpr int surplus = 16;
// Near enough to one death at a time for the textbook's error, and wide enough for SIMD lanes.
constexpr int classic_rounds_per_e_fold = 32;

// The dead points, and the prior volume X that they have left.
class Graveyard {
 public:
  // With n live points a death shrinks ln X by 1 / n on average. That holds for ties too, provided
  // that all of them die before any is replaced.
  void bury(const double* point, int dim, double log_like, int live) {
    points_.insert(points_.end(), point, point + dim);
    const double shrink = 1.0 / live;
    const double log_width = log_volume_ + (live > 1 ? std::log(-std::expm1(-shrink)) : 0);
    log_volume_ -= shrink;
    deaths_.push_back({log_like, log_volume_, shrink});
    log_mass_.push_back(log_like + log_width);
    if (log_mass_.back() > log_z_ - 40) log_z_ = log_add(log_z_, log_mass_.back());
  }

  std::size_t size() const { return deaths_.size(); }
  double log_volume() const { return log_volume_; }
  double log_z() const { return log_z_; }

  void finish(Descent& descent) && {
    auto [weights, log_z] = normalize(log_mass_);
    // Each ln shrinkage has the sd 1 / n, and moves ln Z by the mass beyond it less L X / Z.
    double beyond = 1;
    double variance = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      const Death& death = deaths_[i];
      beyond -= weights[i];
      const double floor = weights[i] > 0 ? std::exp(death.log_like + death.log_volume - log_z) : 0;
      variance += std::pow((beyond - floor) * death.shrink, 2);
      if (weights[i] > 0) descent.information += weights[i] * (death.log_like - log_z);
    }
    descent.dead.points = std::move(points_);
    descent.dead.weights = std::move(weights);
    descent.dead.log_z = log_z;
    descent.dead.log_z_err = std::sqrt(variance);
  }

 private:
  struct Death {
    double log_like;
    double log_volume;
    double shrink;
  };

  std::vector<double> points_;
  std::vector<Death> deaths_;
  std::vector<double> log_mass_;
  double log_volume_ = 0;
  double log_z_ = -infinity();
};

class Descender {
 public:
  explicit Descender(RunContext& context)
      : context_(context),
        settings_(context.settings),
        dim_(context.dim()),
        wanted_(settings_.live_points.value_or(settings_.classic ? classic_live_points
                                                                 : default_live_points)),
        moves_(settings_.walk_steps.value_or(longest_walk())),
        points_(context.allocate<double>(0)),
        log_like_(context.allocate<double>(0)),
        order_(context.allocate<int>(0)),
        tallies_(context.allocate<WalkTally>(wanted_)),
        bound_(context.backend.memory()) {}

  Descent run() && {
    draw_from_prior();
    const double dlogz = settings_.dlogz.value_or(default_dlogz);
    for (u32 round = 0;; ++round) {
      order_.resize(log_like_.size());
      context_.backend.sort_indices(log_like_, order_);
      const double best = log_like_[order_.back()];
      if (best == -infinity()) throw_nowhere_finite(live());
      const double remaining = log_add(0, best + graveyard_.log_volume() - graveyard_.log_z());
      context_.report("nested sampling", std::exp(-remaining / 10));
      const int deaths = count_deaths();
      if (remaining < dlogz || deaths == 0) break;
      if (const auto limit = context_.limit_reached()) {
        descent_.dead.findings.push_back(*limit);
        break;
      }
      const double threshold = log_like_[order_[deaths - 1]];
      kill(deaths);
      update_bound();
      replace(round, threshold);
    }
    kill(live());
    level_starts_.push_back(graveyard_.size());
    std::move(graveyard_).finish(descent_);
    const auto weights = descent_.dead.weights.begin();
    for (std::size_t k = 0; k < descent_.levels.size(); ++k) {
      descent_.levels[k].mass =
          std::accumulate(weights + level_starts_[k], weights + level_starts_[k + 1], 0.0);
    }
    descent_.live_points = wanted_;
    descent_.acceptance = accepted_steps_ / steps_;
    return std::move(descent_);
  }

 private:
  int live() const { return static_cast<int>(log_like_.size()); }
  int longest_walk() const { return settings_.classic ? 20 + dim_ : 20 + 4 * dim_; }

  void draw_from_prior() {
    Evaluations start =
        context_.allocate_points(Space::unit, settings_.classic ? wanted_ : surplus * wanted_);
    for (int k = 0; k < start.count; ++k) {
      start.draw_from_prior(context_.target, k, Random(settings_.seed, Purpose::start, k, 0));
    }
    context_.run(start.job());
    points_ = std::move(start.points);
    log_like_ = std::move(start.log_like);
  }

  // Ties die together, unless that would leave no survivor.
  int count_deaths() const {
    const int batch = settings_.classic ? wanted_ / classic_rounds_per_e_fold : wanted_ / 2;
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
    for (int rank = 0; rank < live(); ++rank) {
      const double* point = &points_[i64{order_[rank]} * dim_];
      if (rank < deaths) {
        graveyard_.bury(point, dim_, log_like_[order_[rank]], live() - rank);
      } else {
        points.insert(points.end(), point, point + dim_);
        log_like.push_back(log_like_[order_[rank]]);
      }
    }
    points_.assign(points.begin(), points.end());
    log_like_.assign(log_like.begin(), log_like.end());
  }

  void update_bound() {
    if (graveyard_.log_volume() > bound_log_volume_ - 0.6) return;
    bound_log_volume_ = graveyard_.log_volume();
    std::vector<Cluster> clusters = find_clusters(points_, dim_, bound_log_volume_);
    std::vector<double> log_volumes;
    log_volumes.reserve(clusters.size());
    for (const Cluster& cluster : clusters) log_volumes.push_back(cluster.log_volume);
    const std::vector<double> weights = normalize(log_volumes).weights;
    bound_.clear();
    for (std::size_t k = 0; k < clusters.size(); ++k)
      bound_.add(clusters[k], clusters[k].radius, weights[k]);
    descent_.levels.push_back({std::move(clusters)});
    level_starts_.push_back(graveyard_.size());
  }

  // The scale and the length of the walks follow from the round before, never from their own luck.
  void replace(u32 round, double threshold) {
    const int survivors = live();
    const int walkers = std::max(0, wanted_ - survivors);
    points_.resize(i64{survivors + walkers} * dim_);
    log_like_.resize(survivors + walkers);
    if (walkers == 0) return;
    context_.run(WalkJob{{walkers, dim_},
                         settings_.seed,
                         round,
                         moves_,
                         !settings_.classic,
                         step_scale_,
                         threshold,
                         bound_.view(),
                         survivors,
                         points_.data(),
                         log_like_.data(),
                         tallies_.data()});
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
    const double gain = settings_.classic ? 0.5 : 2;
    step_scale_ = std::min(2.0, step_scale_ * std::exp(gain * (accepted_steps / steps - 0.4)));
    if (settings_.classic || settings_.walk_steps) return;
    // A walker that has jumped has forgotten its start.
    constexpr double wanted_jumps = 2.5;
    moves_ = 2 * static_cast<int>(std::min(0.5 * longest_walk(),
                                           std::ceil(wanted_jumps * jumps / accepted_jumps)));
  }

  RunContext& context_;
  const Settings& settings_;
  int dim_;
  int wanted_;
  int moves_;
  double step_scale_ = 0.5;
  double steps_ = 0;
  double accepted_steps_ = 0;
  Shared<double> points_;
  Shared<double> log_like_;
  Shared<int> order_;
  Shared<WalkTally> tallies_;
  EllipsoidTable bound_;
  double bound_log_volume_ = infinity();
  Graveyard graveyard_;
  std::vector<std::size_t> level_starts_;
  Descent descent_;
};

}  // namespace

Descent descend(RunContext& context) { return Descender(context).run(); }

}  // namespace tercet
