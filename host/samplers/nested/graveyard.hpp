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

}  // namespace tercet
