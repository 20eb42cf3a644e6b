// The step function of annealing: a particle, with the placing and weighing of its own points.
// host/cpu/anneal_lanes.cpp does those for several particles at once.
#pragma once

#include "kernels/particle.hpp"

namespace tercet {

// In the natural space it asks for no gradient.
template <Space point_space>
struct AnnealJob : AnnealShape {
  static constexpr Space space = point_space;

  template <class Dim, class Team>
  class Worker;
};

template <Space point_space>
template <class Dim, class Team>
class AnnealJob<point_space>::Worker {
 public:
  TERCET_HD Worker(const AnnealJob& job, int index, Dim /*dim*/, double* scratch, Team /*team*/)
      : job_(job),
        natural_(scratch + particle_vectors * job.dim),
        particle_(job, index, scratch, work()) {}

  TERCET_HD const double* propose() {
    while (particle_.has_trial()) {
      log_volume_ = particle_.is_at_given_point()
                        ? map().inverse(job_.priors, particle_.x(), particle_.y())
                        : map().forward(particle_.y(), particle_.x());
      log_prior_ = prepare_point<has_gradient>(job_, particle_.x(), natural_);
      if (log_prior_ > -infinity()) return has_gradient ? particle_.x() : natural_;
      tell({-infinity(), -infinity(), nullptr, 0});
    }
    return nullptr;
  }

  TERCET_HD void tell(const Answer& answer) {
    const double log_density = log_density_of<has_gradient>(answer, log_prior_);
    const bool is_possible = log_density > -infinity();
    if (has_gradient && is_possible) {
      for (int i = 0; i < job_.dim; ++i)
        particle_.force()[i] = particle_.gradient()[i] = answer.extra(i);
      map().pull_back(particle_.force());
    }
    if (!particle_.step(log_density)) return;
    particle_.end_move(answer.log_like, log_density,
                       is_possible ? weigh_point(job_, particle_.label(), particle_.x(),
                                                 particle_.y(), log_density, log_volume_, work())
                                   : PointWeight<double>{});
  }

 private:
  static constexpr bool has_gradient = point_space == Space::unconstrained;

  TERCET_HD double* work() const { return natural_ + job_.dim; }
  TERCET_HD MapView<double> map() const {
    return job_.reference.map(particle_.label(), job_.dim, work());
  }

  const AnnealJob& job_;
  double* natural_;
  Particle<has_gradient> particle_;
  double log_prior_ = 0;  // At the point on trial.
  double log_volume_ = 0;
};

}  // namespace tercet
