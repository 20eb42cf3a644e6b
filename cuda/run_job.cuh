// The kernels: any job fused with any model. They also pass NVRTC.
#pragma once

#include "kernels/drive.hpp"
#include "kernels/jobs.hpp"

namespace tercet {

// What a launch reports, besides the job's own results.
struct LaunchReport {
  u64 calls;
  int faulted;
  double* fault_point;
};

// A group of coupled workers is a block.
struct BlockGroup {
  bool coupled;

  __device__ void barrier() const {
    if (coupled) __syncthreads();
  }
};

inline constexpr int uncoupled_block_size = 64;
inline constexpr int warp_size = 32;

// Told to the compiler, so that such a block fits in the registers of any card.
template <class Job>
inline constexpr int largest_block = uncoupled_block_size;
template <>
inline constexpr int largest_block<EnsembleJob> = EnsembleJob::max_walkers / 2;

struct WarpTeam {
  __device__ static int rank() { return static_cast<int>(threadIdx.x) % warp_size; }
  __device__ static constexpr int size() { return warp_size; }
  __device__ static void barrier() { __syncwarp(); }

  // A butterfly adds the same pairs in every thread, so all get the same bits.
  __device__ static double sum(double part) {
    __syncwarp();
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
      part += __shfl_xor_sync(0xffffffff, part, distance);
    return part;
  }
};

struct FaultReporter {
  LaunchReport* report;
  int dim;

  __device__ void operator()(const double* point) const {
    if (atomicExch(&report->faulted, 1) != 0) return;
    for (int i = 0; i < dim; ++i) report->fault_point[i] = point[i];
  }
};

// A thread for each worker.
template <class Job, class Model>
__device__ void run_threads(const Job& job, const Posterior<Model>& posterior,
                            LaunchReport* report) {
  const auto index = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  u64 calls = 0;
  if (index < job.workers) {
    calls = drive_worker(job, posterior, index, BlockGroup{job.group_size > 1},
                         FaultReporter{report, job.dim});
  }
  // One global atomic for the block: a million one-point workers would queue at it.
  __shared__ u64 block_calls;
  if (threadIdx.x == 0) block_calls = 0;
  __syncthreads();
  atomicAdd(&block_calls, calls);
  __syncthreads();
  if (threadIdx.x == 0) atomicAdd(&report->calls, block_calls);
}

// A block of one warp for each chain, which shares its vectors and its observations.
template <class Model>
__device__ void run_warps(const NutsJob& job, const Posterior<Model>& posterior,
                          LaunchReport* report, double* scratch) {
  const auto chain = static_cast<int>(blockIdx.x);
  const u64 calls =
      drive_team(job, posterior, chain, scratch + i64{chain} * NutsJob::scratch_size(job.dim),
                 WarpTeam{}, BlockGroup{false}, FaultReporter{report, job.dim});
  if (threadIdx.x == 0) atomicAdd(&report->calls, calls);
}

template <class Job, class Model>
__global__ void __launch_bounds__(largest_block<Job>, 1)
    run_job(const __grid_constant__ Job job, const __grid_constant__ Posterior<Model> posterior,
            LaunchReport* report, double* /*scratch*/) {
  run_threads(job, posterior, report);
}

}  // namespace tercet
