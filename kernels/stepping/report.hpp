// What a launch tells the host, besides the job's own results. It is all that the host reads.
#pragma once

#include "kernels/posterior.hpp"

namespace tercet {

struct LaunchReport {
  u64 calls = 0;
  double* fault_point = nullptr;
  int faulted = 0;
  int active = 0;  // Workers that have not ended.
  int rounds_left = 0;
  // Gates: see CloseRound.
  int round_ended = 0;
  int round_begins = 0;

  // Kernels call these. A simulated device runs one thread at a time, and needs no atomics.
  TERCET_HD void end_worker(u64 own_calls) {
#ifdef __CUDA_ARCH__
    atomicAdd(&calls, own_calls);
    atomicSub(&active, 1);
#else
    calls += own_calls;
    --active;
#endif
  }

  // Counts them, and keeps the first.
  TERCET_HD void note_fault(const double* point, int dim) {
#ifdef __CUDA_ARCH__
    if (atomicAdd(&faulted, 1) != 0) return;
#else
    if (faulted++ != 0) return;
#endif
    for (int i = 0; i < dim; ++i) fault_point[i] = point[i];
  }
};

// A job and a model in one kernel, with a thread for each worker.
template <class Job, class Model>
struct Fused {
  Job job;
  Posterior<Model> posterior;
  LaunchReport* report;
};

// Lets a graph of steps run a job again and again, with other kernels between the rounds. Those
// kernels run only while their gate is open.
struct CloseRound {
  LaunchReport* report;
  int workers;

  TERCET_HD void operator()(i64 /*index*/) const {
    const bool ended = report->active == 0 && report->rounds_left > 0;
    report->round_ended = ended ? 1 : 0;
    report->rounds_left -= report->round_ended;
    report->round_begins = ended && report->rounds_left > 0 ? 1 : 0;
    if (report->round_begins != 0) report->active = workers;
  }
};

}  // namespace tercet
