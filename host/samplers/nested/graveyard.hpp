#pragma once

#include <cmath>
#include <vector>

#include "host/samplers/log_sum.hpp"
#include "host/samplers/nested/descent.hpp"

namespace tercet {

// The dead points, and the prior volume X that they have left.
class Graveyard {
 public:
  // With n live points a death shrinks ln X by 1 / n on average. That holds for ties too, provided
  // that all of them die before any is replaced.
  void bury(const double* point, int dim, double log_like, double log_like_birth, int live) {
    points_.insert(points_.end(), point, point + dim);
    const double shrink = 1.0 / live;
    const double log_width = log_volume_ + (live > 1 ? std::log(-std::expm1(-shrink)) : 0);
    log_volume_ -= shrink;
    const double log_weight = log_like + log_width;
    deaths_.log_like.push_back(log_like);
    deaths_.log_like_birth.push_back(log_like_birth);
    deaths_.log_weight.push_back(log_weight);
    deaths_.log_volume.push_back(log_volume_);
    deaths_.live_points.push_back(live);
    if (log_weight > log_z_ - 40) log_z_ = log_add(log_z_, log_weight);
  }

  void name_state(Fields& fields, int dim) {
    fields("dead_log_like", deaths_.log_like);
    const auto column = [&](std::string_view name, std::vector<double>& values, int width) {
      values.resize(size() * width);
      fields(name, std::span(values));
    };
    column("dead_points", points_, dim);
    column("dead_log_like_birth", deaths_.log_like_birth, 1);
    column("dead_log_weight", deaths_.log_weight, 1);
    column("dead_log_volume", deaths_.log_volume, 1);
    column("dead_live_points", deaths_.live_points, 1);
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
    descent.dead.points = std::move(points_);
    descent.dead.weights = std::move(weights);
    descent.dead.log_z = log_z;
    descent.dead.log_z_err = std::sqrt(variance);
    descent.dead.log_like = deaths_.log_like;
    descent.deaths = std::move(deaths_);
  }

 private:
  std::vector<double> points_;
  Deaths deaths_;
  double log_volume_ = 0;
  double log_z_ = -infinity();
};

}  // namespace tercet
