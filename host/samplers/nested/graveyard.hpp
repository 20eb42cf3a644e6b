#pragma once

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "host/samplers/nested/descent.hpp"
#include "host/samplers/nested/live_points.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet {

// The dead points, which stay on the device, and the prior volume X that they have left.
class Graveyard {
 public:
  explicit Graveyard(Device& device) : points_(device), births_(device) {}

  // Counts a death, but keeps no point.
  //
  // With n live points a death shrinks ln X by 1 / n on average. That holds for ties too, provided
  // that all of them die before any is replaced.
  void add_death(double log_like, int live) {
    const double shrink = 1.0 / live;
    const double log_width = log_volume_ + (live > 1 ? std::log(-std::expm1(-shrink)) : 0);
    log_volume_ -= shrink;
    const double log_weight = log_like + log_width;
    deaths_.log_like.push_back(log_like);
    deaths_.log_weight.push_back(log_weight);
    deaths_.log_volume.push_back(log_volume_);
    deaths_.live_points.push_back(live);
    if (log_weight > log_z_ - 40) log_z_ = log_add(log_z_, log_weight);
  }

  // `ranked` is what live.rank() gave.
  void bury(LivePoints& live, std::span<const double> ranked, int count) {
    for (int rank = 0; rank < count; ++rank) add_death(ranked[rank], live.size() - rank);
    live.remove_lowest(count, points_, births_);
  }

  void serialize(Fields& fields, int dim) {
    fields("dead_log_like", deaths_.log_like);
    const auto column = [&](std::string_view name, std::vector<double>& values) {
      values.resize(size());
      fields(name, std::span(values));
    };
    fields("dead_points", points_);
    fields("dead_log_like_birth", births_);
    fields.require(births_.size() == std::ssize(deaths_.log_like) &&
                   points_.size() == births_.size() * dim);
    column("dead_log_weight", deaths_.log_weight);
    column("dead_log_volume", deaths_.log_volume);
    column("dead_live_points", deaths_.live_points);
    fields("log_volume", log_volume_);
    fields("log_z", log_z_);
  }

  std::size_t size() const { return deaths_.log_like.size(); }
  double log_volume() const { return log_volume_; }
  double log_z() const { return log_z_; }

  void finish(Descent& descent) && {
    auto [weights, log_z] = normalize(deaths_.log_weight);
    // Each ln shrinkage has the sd 1 / n, and moves ln Z by the mass beyond it less L X / Z.
    double beyond = 1;
    double variance = 0;
    for (std::size_t i = 0; i < size(); ++i) {
      const double log_ratio = deaths_.log_like[i] - log_z;
      beyond -= weights[i];
      const double floor = weights[i] > 0 ? std::exp(log_ratio + deaths_.log_volume[i]) : 0;
      variance += std::pow((beyond - floor) / deaths_.live_points[i], 2);
      if (weights[i] > 0) descent.information += weights[i] * log_ratio;
    }
    auto end = weights.end();
    for (auto level = descent.levels.rbegin(); level != descent.levels.rend(); ++level) {
      const auto begin = weights.begin() + level->first_death;
      level->mass = std::accumulate(begin, std::exchange(end, begin), 0.0);
    }
    Device& device = points_.device();
    descent.dead.points = std::move(points_);
    descent.dead.weights = {device, weights};
    descent.dead.log_z = log_z;
    descent.dead.log_z_err = std::sqrt(variance);
    descent.dead.log_like = {device, deaths_.log_like};
    descent.births = std::move(births_);
    descent.deaths = std::move(deaths_);
  }

 private:
  Buffer<double> points_;
  Buffer<double> births_;
  Deaths deaths_;
  double log_volume_ = 0;
  double log_z_ = -infinity();
};

}  // namespace tercet
