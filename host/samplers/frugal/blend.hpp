// The frugal plan's mixtures. They live in scores, the normal quantiles of the unit cube, where the
// prior is a standard normal and has no edges.
#pragma once

#include <span>
#include <vector>

#include "kernels/random.hpp"

namespace tercet::frugal {

struct Bump {
  double share;
  std::vector<double> center;
  std::vector<double> covariance;
};

using Bumps = std::vector<Bump>;

inline constexpr std::size_t most_bumps = 40;

Bump prior_bump(int dim);

// Refits the bumps to weighted points, [point][dim], splitting and merging them where that pays.
Bumps refit(const Bumps& bumps, std::span<const double> scores, std::span<const double> weights);

// The squared distance, in sds, from the nearest of the bumps.
double nearest_radius2(const Bumps& bumps, std::span<const double> score);

// Of the bump's mass over its density at the centre.
double log_volume(const Bump& bump);

// What points are drawn from: the prior and a Student-t for each bump.
class Blend {
 public:
  // The prior alone.
  explicit Blend(int dim) : dim_(dim) {}
  // `evenness`, from 0 to 1, moves draws from heavy bumps to light ones.
  Blend(const Bumps& bumps, double evenness);

  void draw(Random random, double* score) const;
  // Of its density over the prior's, so of its density in the unit cube.
  std::vector<double> log_densities(std::span<const double> scores) const;

 private:
  struct Part {
    double share;
    std::vector<double> center;
    std::vector<double> factor;  // Lower triangular, by columns.
  };

  // Even. The same tails cost more of the weight in more dimensions.
  int freedom() const { return 6 + dim_ + dim_ % 2; }

  int dim_;
  double prior_share_ = 1;
  std::vector<Part> parts_;
};

}  // namespace tercet::frugal
