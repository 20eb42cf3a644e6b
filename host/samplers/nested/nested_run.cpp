#include "host/samplers/nested/nested_run.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/base/memory.hpp"
#include "host/samplers/nested/live_points.hpp"
#include "host/samplers/stage.hpp"
#include "host/samplers/storage.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet {
namespace {

// From the deaths: the weights, ln Z and its error, the information and the levels' masses.
void weigh_dead_points(NestedRun& run) {
  const Deaths& deaths = run.deaths;
  const auto [weights, log_z] = normalize(deaths.log_weight);
  // Each step in ln X has the sd 1 / n, and moves ln Z by the mass that dies later, less L X / Z.
  double later = 1;
  double variance = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double log_ratio = deaths.log_like[i] - log_z;
    later -= weights[i];
    const double floor = weights[i] > 0 ? std::exp(log_ratio + deaths.log_volume[i]) : 0;
    variance += std::pow((later - floor) / deaths.live_points[i], 2);
    if (weights[i] > 0) run.information += weights[i] * log_ratio;
  }
  auto end = weights.end();
  for (auto level = run.levels.rbegin(); level != run.levels.rend(); ++level) {
    const auto begin = weights.begin() + level->first_death;
    level->mass = std::accumulate(begin, std::exchange(end, begin), 0.0);
  }
  run.dead.weights = {run.births.device(), weights};
  run.dead.log_like = {run.births.device(), deaths.log_like};
  run.dead.log_z = log_z;
  run.dead.log_z_err = std::sqrt(variance);
}

class NestedSampler {
 public:
  NestedSampler(RunContext& context, const NestedChoices& choices)
      : context_(context),
        choices_(choices),
        dim_(context.dim()),
        wanted_(choices.live_points),
        replacement_(choices.replacement(dim_)),
        moves_(choices.moves.value_or(replacement_.most_moves)),
        round_(choices.run << 20),
        live_(context.device(), dim_),
        tallies_(context.device(), wanted_),
        bound_(context.device()) {
    run_.dead.points = Buffer<double>(context.device());
    run_.births = Buffer<double>(context.device());
  }

  NestedRun run() && {
    // The stage keeps the name that checkpoints of format 1 store.
    Stage stage(context_, "descent-" + std::to_string(choices_.run),
                [this](Fields& fields) { serialize(fields); });
    if (dead() == 0) draw_from_prior();
    const double most_points = draws_that_fit(context_, 5);
    for (;; ++round_) {
      ranked_ = live_.rank();
      const double best = ranked_.back();
      if (best == -infinity()) throw_nowhere_finite(live());
      const double remaining = log_add(0, best + log_volume_ - log_z_);
      context_.report("nested sampling", std::exp(-remaining / 10));
      const int deaths = count_deaths();
      if (remaining < choices_.dlogz || deaths == 0) break;
      const bool is_full = static_cast<double>(dead()) + live() + deaths > most_points;
      if (const auto limit = is_full ? storage_limit() : context_.limit_reached()) {
        run_.dead.findings.push_back(*limit);
        break;
      }
      kill_lowest(deaths);
      update_bound();
      replace(ranked_[deaths - 1]);
    }
    stage.finish();
    kill_lowest(live());
    weigh_dead_points(run_);
    run_.insertion_z = rank_variance_ > 0 ? rank_excess_ / std::sqrt(rank_variance_) : 0;
    run_.acceptance = accepted_steps_ / steps_;
    return std::move(run_);
  }

 private:
  int live() const { return live_.size(); }
  std::size_t dead() const { return run_.deaths.log_like.size(); }

  void serialize(Fields& fields) {
    fields("round", round_);
    fields("live_points", live_.points);
    fields("live_log_like", live_.log_like);
    fields("live_log_like_birth", live_.births);
    fields("dead_log_like", run_.deaths.log_like);
    fields("dead_points", run_.dead.points);
    fields("dead_log_like_birth", run_.births);
    for (const auto& [name, column] : {std::pair("dead_log_weight", &run_.deaths.log_weight),
                                       {"dead_log_volume", &run_.deaths.log_volume},
                                       {"dead_live_points", &run_.deaths.live_points}}) {
      column->resize(dead());
      fields(name, std::span(*column));
    }
    fields("log_volume", log_volume_);
    fields("log_z", log_z_);
    fields("levels", run_.levels);
    fields("bound_log_volume", bound_log_volume_);
    fields("moves", moves_);
    fields("step_scale", step_scale_);
    fields("steps", steps_);
    fields("accepted_steps", accepted_steps_);
    fields("rank_excess", rank_excess_);
    fields("rank_variance", rank_variance_);
    if (!fields.restores()) return;
    fields.require(live_.points.size() == i64{live()} * dim_ && live_.births.size() == live());
    fields.require(run_.births.size() == std::ssize(run_.deaths.log_like) &&
                   run_.dead.points.size() == run_.births.size() * dim_);
    fields.require(dead() == 0 || (live() >= wanted_ && !run_.levels.empty()));
    std::size_t deaths = 0;
    for (const Level& level : run_.levels) {
      fields.require(std::exchange(deaths, level.first_death) <= level.first_death &&
                     deaths <= dead() && !level.clusters.empty());
      for (const Cluster& cluster : level.clusters) fields.require(cluster.has_dim(dim_));
    }
    if (!run_.levels.empty()) set_bound(run_.levels.back().clusters);
  }

  void draw_from_prior() {
    const i64 total = i64{choices_.surplus} * wanted_;
    // The estimate includes the copies that sorting and a checkpoint make, and the matrices of a
    // few ellipsoids.
    require_memory(sizeof(double) * (4.0 * total * (dim_ + 5) + 16.0 * dim_ * dim_),
                   "nested sampling", "Lower --live-points, or use --sampler nuts.");
    while (live() < total) {
      const i64 first = live();
      const auto count = static_cast<int>(std::min(total - first, context_.calls_per_launch()));
      live_.add_from_prior(count, context_.settings.seed, choices_.run);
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
    const int batch = wanted_ / choices_.rounds_per_generation;
    const double threshold = ranked_[live() - wanted_ + std::max(batch, 1) - 1];
    const auto end = threshold < ranked_.back() ? std::ranges::upper_bound(ranked_, threshold)
                                                : std::ranges::lower_bound(ranked_, threshold);
    return static_cast<int>(end - ranked_.begin());
  }

  // With n live points a death shrinks ln X by 1 / n on average. That holds for ties too, provided
  // that all of them die before any is replaced.
  void kill_lowest(int count) {
    for (int rank = 0, n = live(); rank < count; ++rank, --n) {
      const double shrink = 1.0 / n;
      const double log_width = log_volume_ + (n > 1 ? std::log(-std::expm1(-shrink)) : 0);
      const double log_weight = ranked_[rank] + log_width;
      run_.deaths.log_like.push_back(ranked_[rank]);
      run_.deaths.log_weight.push_back(log_weight);
      run_.deaths.log_volume.push_back(log_volume_ -= shrink);
      run_.deaths.live_points.push_back(n);
      if (log_weight > log_z_ - 40) log_z_ = log_add(log_z_, log_weight);
    }
    live_.remove_lowest(count, run_.dead.points, run_.births);
  }

  // The ellipsoids are fitted again each time that ln X has fallen by 0.6.
  void update_bound() {
    if (log_volume_ > bound_log_volume_ - 0.6) return;
    bound_log_volume_ = log_volume_;
    run_.levels.push_back(
        {find_clusters(live_.points.download(), dim_, bound_log_volume_), 0, dead()});
    set_bound(run_.levels.back().clusters);
  }

  void set_bound(std::vector<Cluster> clusters) {
    std::vector<double> log_volumes(clusters.size());
    std::ranges::transform(clusters, log_volumes.begin(), &Cluster::log_volume);
    const std::vector<double> weights = normalize(log_volumes).weights;
    for (std::size_t k = 0; k < clusters.size(); ++k) clusters[k].share = weights[k];
    bound_.assign(clusters);
  }

  // The walks take their scale and length from the round before, since adapting within a walk would
  // break detailed balance.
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
    using Of = NewcomerSums;
    const std::vector<double> sums = live_.sum_new_points(survivors, tallies_.data());
    // The Mann-Whitney statistic of the new points against the survivors, and its variance.
    rank_excess_ += sums[Of::rank_excess];
    rank_variance_ += walkers * (live() + 1.0) / (12 * survivors);
    steps_ += sums[Of::steps];
    accepted_steps_ += sums[Of::accepted_steps];
    const double acceptance = sums[Of::accepted_steps] / sums[Of::steps];
    step_scale_ = std::min(2.0, step_scale_ * std::exp(choices_.step_gain * (acceptance - 0.4)));
    if (replacement_.moves_per_jump == 0 || choices_.moves) return;
    // An accepted jump makes a walk independent of its start, so a walk lasts for 2.5 of them.
    const double enough =
        replacement_.moves_per_jump * std::ceil(2.5 * sums[Of::jumps] / sums[Of::accepted_jumps]);
    moves_ = static_cast<int>(std::min<double>(replacement_.most_moves, enough));
  }

  RunContext& context_;
  const NestedChoices& choices_;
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
  double log_volume_ = 0;  // ln X, of the prior above the last death.
  double log_z_ = -infinity();
  NestedRun run_;
};

}  // namespace

// Ellipsoids fit a region of few dimensions closely, so draws from them are often accepted. With
// more dimensions they are mostly empty, and with many no fixed step size suits a random walk.
Replacement NestedChoices::usual_replacement(int dim) {
  if (dim <= 5) return {"region draws", 2, false, 20 + 4 * dim};
  if (dim <= 10) return {"random walks", 4, false, 10 * dim};
  return {"slices", 8, true, 3 * dim};
}

NestedRun sample_nested(RunContext& context, const NestedChoices& choices) {
  return NestedSampler(context, choices).run();
}

Components components_of(const NestedRun& run, int dim, Components peaks) {
  Components components = std::move(peaks);
  if (run.levels.empty()) return components;
  // Neighbouring levels differ too little to be worth a component each.
  const auto stride = static_cast<std::size_t>(0.7 * std::sqrt(dim) + 1.1);
  for (std::size_t k = 0; k < run.levels.size(); k += stride) {
    double mass = 0;
    for (std::size_t j = k; j < std::min(k + stride, run.levels.size()); ++j)
      mass += run.levels[j].mass;
    for (const Cluster& cluster : run.levels[k].clusters)
      components.emplace_back(cluster).share *= mass;
  }
  // Ellipsoids around whole level sets cover the ends of a bent posterior thinly, so eight smaller
  // ones follow its shape.
  std::ranges::move(cut_into_pieces(run.dead.resample(1000 * dim), dim, 3),
                    std::back_inserter(components));
  return components;
}

}  // namespace tercet
