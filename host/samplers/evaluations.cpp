#include "host/samplers/evaluations.hpp"

namespace tercet {
namespace {

template <Space space>
AnyJob job_in(Evaluations& at) {
  return EvaluateJob<space>{{at.count, at.dim},  at.points.data(), at.log_like.data(),
                            at.log_prior.data(), at.extras.data(), at.extra_count};
}

}  // namespace

Evaluations::Evaluations(const Target& target, Space space, int count,
                         std::pmr::memory_resource* memory)
    : space(space),
      count(count),
      dim(static_cast<int>(target.axes(space).size())),
      extra_count(target.extra_count(space)),
      points(i64{count} * dim + 1, memory),  // Not null even with no axes: null ends a worker.
      log_like(count, memory),
      log_prior(count, memory),
      extras(i64{count} * extra_count, memory),
      axes_(target.axes(space)) {}

void Evaluations::draw_from_prior(const Target& target, i64 k, Random random) {
  for (int i = 0; i < dim; ++i) {
    const Prior& prior = target.parameters[axes_[i]].prior;
    double& x = point(k)[i];
    x = random.uniform();
    if (space != Space::unit) x = prior.from_unit(x);
    if (space == Space::unconstrained) x = prior.to_unconstrained(x);
  }
}

AnyJob Evaluations::job() {
  if (space == Space::unit) return job_in<Space::unit>(*this);
  if (space == Space::natural) return job_in<Space::natural>(*this);
  if (space == Space::unconstrained) return job_in<Space::unconstrained>(*this);
  return job_in<Space::collapsed>(*this);
}

}  // namespace tercet
