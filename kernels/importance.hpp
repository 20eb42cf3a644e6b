// Independent draws from a frozen mixture of the prior and Student-t components, with their
// importance weights.
#pragma once

#include "kernels/ellipsoids.hpp"
#include "kernels/job.hpp"
#include "kernels/random.hpp"

namespace tercet {

struct Mixture {
  static constexpr int freedom = 8;

  EllipsoidSet components;  // Each F F' is a scale matrix.
  double prior_share;
  double student_norm;  // The density of a standard Student-t at its centre.

  template <class Dim>
  TERCET_HD void draw(Random& random, double* x, Dim dim) const {
    if (random.coarse_uniform() < prior_share) {
      for (int i = 0; i < dim; ++i) x[i] = random.uniform();
      return;
    }
    const int k = components.choose(random.coarse_uniform(), dim);
    double product = 1;  // -2 ln of it is chi-squared.
    for (int i = 0; i < freedom / 2; ++i) product *= random.coarse_uniform();
    random.fill_normal(x, dim);
    components.place(k, components.center(k, dim), sqrt(freedom / (-2 * log(product))), x, dim);
  }

  // Component k's part of the density.
  template <class Dim>
  TERCET_HD double term(int k, const double* x, Dim dim) const {
    const double base = freedom / (freedom + components.radius2(k, x, dim));
    double power = dim % 2 == 1 ? sqrt(base) : 1;
    double square = base;
    for (int exponent = (freedom + dim) / 2; exponent > 0; exponent /= 2, square *= square) {
      if (exponent % 2 == 1) power *= square;
    }
    return (1 - prior_share) * student_norm * components.weight_per_volume(k, dim) * power;
  }

  // Within the unit cube.
  template <class Dim>
  TERCET_HD double density(const double* x, Dim dim) const {
    double sum = prior_share;
    for (int k = 0; k < components.count; ++k) sum += term(k, x, dim);
    return sum;
  }
};

struct ImportanceJob : JobShape {
  static constexpr Space space = Space::unit;
  TERCET_HD static constexpr int scratch_size(int dim) { return dim; }

  u64 seed;
  u32 stage;
  u32 first_draw;
  Mixture mixture;
  double* points;      // [worker][dim]
  double* log_weight;  // -inf for a draw outside the cube, which still counts in the mean.

  template <class Dim, class Team>
  class Worker {
   public:
    TERCET_HD Worker(const ImportanceJob& job, int index, Dim dim, double* scratch, Team /*team*/)
        : job_(job), point_(scratch), index_(index), dim_(dim) {
      Random random(job.seed, Purpose::importance, job.first_draw + index, job.stage);
      job.mixture.draw(random, point_, dim_);
      for (int i = 0; i < dim_; ++i) job.points[index_ * dim_ + i] = point_[i];
      job.log_weight[index_] = -infinity();
      if (!in_unit_cube(point_, dim_)) point_ = nullptr;
    }

    TERCET_HD const double* propose() const { return point_; }

    TERCET_HD void tell(const Answer& answer) {
      job_.log_weight[index_] = answer.log_like - log(job_.mixture.density(point_, dim_));
      point_ = nullptr;
    }

   private:
    const ImportanceJob& job_;
    double* point_;
    i64 index_;
    Dim dim_;
  };
};

}  // namespace tercet
