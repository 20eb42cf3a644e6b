#include "host/base/evaluations.hpp"

namespace tercet {

Evaluations::Evaluations(const Target& target, Space space, int count)
    : space(space),
      count(count),
      dim(static_cast<int>(target.axes(space).size())),
      extra_count(target.extra_count(space)),
      points(i64{count} * dim + 1),  // Not null even with no axes: null ends a worker.
      log_like(count),
      log_prior(count),
      extras(i64{count} * extra_count),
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

void Evaluations::run_on(Backend& backend) {
  EvaluationJob lent(*this, backend.device());
  backend.run(lent.job());
  lent.fetch_answers();
}

EvaluationJob::EvaluationJob(Evaluations& at, Device& device)
    : at_(at),
      points_(device, at.points),
      log_like_(device, at.log_like, Mirror<double>::blank),
      log_prior_(device, at.log_prior, Mirror<double>::blank),
      extras_(device, at.extras, Mirror<double>::blank) {}

template <Space space>
AnyJob EvaluationJob::job_in() {
  return EvaluateJob<space>{{at_.count, at_.dim}, points_.data(), log_like_.data(),
                            log_prior_.data(),    extras_.data(), at_.extra_count};
}

AnyJob EvaluationJob::job() {
  if (at_.space == Space::unit) return job_in<Space::unit>();
  if (at_.space == Space::natural) return job_in<Space::natural>();
  if (at_.space == Space::unconstrained) return job_in<Space::unconstrained>();
  return job_in<Space::collapsed>();
}

void EvaluationJob::fetch_answers() {
  log_like_.fetch();
  log_prior_.fetch();
  extras_.fetch();
}

}  // namespace tercet
