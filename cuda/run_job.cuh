// The one kernel: any job fused with any model, a thread for each worker. It also passes NVRTC.
#pragma once

#include "kernels/drive.hpp"
#include "kernels/jobs.hpp"

namespace tercet {

// What a launch reports, besides the job's own results.
template <class Model>
struct LaunchReport {
  u64 calls;
  int faulted;
  double fault_point[Model::max_size];
};

// A group of coupled workers is a block.
struct BlockGroup {
  bool coupled;

  __device__ void barrier() const {
    if (coupled) __syncthreads();
  }
};

inline constexpr int uncoupled_block_size = 64;

// Told to the compiler, so that such a block fits in the registers of any card.
template <class Job>
inline constexpr int largest_block = uncoupled_block_size;
template <>
inline constexpr int largest_block<EnsembleJob> = EnsembleJob::max_walkers / 2;

template <class Job, class Model>
__global__ void __launch_bounds__(largest_block<Job>, 1)
    run_job(const __grid_constant__ Job job, const __grid_constant__ Posterior<Model> posterior,
            LaunchReport<Model>* report) {
  const auto index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  u64 calls = 0;
  if (index < job.workers) {
    const auto report_fault = [&](const double* point) {
      if (atomicExch(&report->faulted, 1) != 0) return;
      for (int i = 0; i < job.dim; ++i) report->fault_point[i] = point[i];
    };
    calls = drive_worker(job, posterior, index, BlockGroup{job.group_size > 1}, report_fault);
  }
  // One global atomic for the block: a million one-point workers would queue at it.
  __shared__ u64 block_calls;
  if (threadIdx.x == 0) block_calls = 0;
  __syncthreads();
  atomicAdd(&block_calls, calls);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&report->calls, block_calls);
}

}  // namespace tercet
