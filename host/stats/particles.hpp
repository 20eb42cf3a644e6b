// Points of the unconstrained space with their densities, as kernels/particle.hpp writes them.
#pragma once

#include <span>
#include <vector>

#include "kernels/particle.hpp"

namespace tercet {

struct Particles {
  int dim = 0;
  std::vector<double> rows = {};

  int width() const { return AnnealShape::row_size(dim); }
  i64 size() const { return std::ssize(rows) / width(); }
  std::span<const double> row(i64 k) const { return std::span(rows).subspan(k * width(), width()); }
  std::span<const double> point(i64 k) const { return row(k).first(dim); }

  double& at(i64 k, ParticleRow::Field field) { return rows[k * width() + dim + field]; }
  double at(i64 k, ParticleRow::Field field) const { return rows[k * width() + dim + field]; }
  int label(i64 k) const { return static_cast<int>(at(k, ParticleRow::label)); }

  void append(std::span<const double> more) { rows.insert(rows.end(), more.begin(), more.end()); }

  std::vector<double> column(ParticleRow::Field field) const {
    std::vector<double> values(size());
    for (i64 k = 0; k < size(); ++k) values[k] = at(k, field);
    return values;
  }

  // As [point][dim].
  std::vector<double> points() const {
    std::vector<double> all;
    all.reserve(size() * dim);
    for (i64 k = 0; k < size(); ++k) all.insert(all.end(), point(k).begin(), point(k).end());
    return all;
  }
};

// An order statistic, for a level below 1.
double quantile_of(std::vector<double> values, double level);

// Their points, with each angle on the turn that is centred on its circular mean.
std::vector<double> unrolled(const Prior* priors, const Particles& draws);

// So many rows, at even intervals.
Particles spread_of(const Particles& draws, int count);

// Independent draws, whose log ratios are their log weights.
struct WeightedParticles {
  Particles particles;
  // Of the weights of the whole sample, of which these may be a part.
  double log_total = 0;
  double largest_share = 0;
};

// Draws of Markov chains. Where a log ratio is not NaN, it is the weight that importance sampling
// would give the draw.
struct ChainParticles {
  Particles particles;
  std::vector<int> chain = {};  // Of each draw. Those of different chains are independent.
  // If not empty: for how many draws each one with a log ratio stands.
  std::vector<double> strata = {};
};

}  // namespace tercet
