// Any job fused with a built-in model, in one kernel that takes many steps.
#pragma once

#include "cuda/thread_layout.hpp"
#include "kernels/drive.hpp"
#include "kernels/jobs.hpp"
#include "kernels/stepping/report.hpp"

namespace tercet::card {

// A group of coupled workers is a block.
struct BlockGroup {
  bool coupled;

  __device__ void barrier() const {
    if (coupled) __syncthreads();
  }
};

// Told to the compiler, so that such a block fits in the registers of any card.
template <class Job>
inline constexpr int largest_block = largest_plain_block;
template <>
inline constexpr int largest_block<EnsembleJob> = EnsembleJob::max_walkers / 2;

struct FaultReporter {
  LaunchReport* report;
  int dim;

  __device__ void operator()(const double* point) const { report->note_fault(point, dim); }
};

template <class Job, class Model>
__global__ void __launch_bounds__(largest_block<Job>, 1)
    run_job(const __grid_constant__ Fused<Job, Model> fused, const ThreadLayout /*layout*/) {
  const Job& job = fused.job;
  const auto index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  u64 calls = 0;
  if (index < job.workers) {
    calls = drive_worker(job, fused.posterior, index, BlockGroup{job.group_size > 1},
                         FaultReporter{fused.report, job.dim});
  }
  // One global atomic for the block: a million one-point workers would queue at it.
  __shared__ u64 block_calls;
  if (threadIdx.x == 0) block_calls = 0;
  __syncthreads();
  atomicAdd(&block_calls, calls);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&fused.report->calls, block_calls);
}

}  // namespace tercet::card
