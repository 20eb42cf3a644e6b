// The loop of one GPU thread: one worker, fused with the model. Tests also run it on host threads.
#pragma once

#include "kernels/job.hpp"
#include "kernels/portable.hpp"
#include "kernels/posterior.hpp"

namespace tercet {

// `group` joins the threads of coupled workers. `report_fault(point)` is called where the model
// fails; the worker goes on as if the density were zero, so that its group meets every barrier.
// Returns the number of evaluations.
template <class Job, class Model, class Team, class Group, class ReportFault>
TERCET_HD u64 drive_team(const Job& job, const Posterior<Model>& posterior, int index,
                         double* scratch, const Team& team, const Group& group,
                         const ReportFault& report_fault) {
  double extras[Posterior<Model>::max_extras];
  typename Job::template Worker<int, Team> worker(job, index, job.dim, scratch, team);
  u64 calls = 0;
  while (const double* point = worker.propose()) {
    const Density<double> density = posterior.template evaluate<Job::space>(point, extras);
    Answer answer = {density.log_like, density.log_prior, extras, 1};
    if (answer.is_fault()) {
      report_fault(point);
      answer.log_like = -infinity();
    }
    worker.tell(answer);
    group.barrier();
    ++calls;
  }
  return calls;
}

template <class Job, class Model, class Group, class ReportFault>
TERCET_HD u64 drive_worker(const Job& job, const Posterior<Model>& posterior, int index,
                           const Group& group, const ReportFault& report_fault) {
  double scratch[Job::scratch_size(Model::max_size)];
  return drive_team(job, posterior, index, scratch, SoloTeam{}, group, report_fault);
}

}  // namespace tercet
