// A user's model as a GPU kernel, for NVRTC. Its sizes are known by then, so its memory is local.
#pragma once

#include "cuda/run_job.cuh"
#include "kernels/model/kernel.hpp"

namespace tercet::model {

template <class Program, int capacity, int linear, int cell_count, int store_count, int tape_nodes>
struct DeviceKernel : KernelBase<Program, capacity, linear> {
  using Base = KernelBase<Program, capacity, linear>;
  using Base::team_size;

  __device__ static constexpr int size() { return capacity; }

  __device__ double log_like(const double* parameters) const {
    return run<Number<double, Untracked>>(parameters, nullptr, nullptr);
  }

  // A tape that overflows makes the value NaN, which stops the run.
  __device__ double log_like(const double* parameters, double* gradient) const {
    if constexpr (capacity - linear <= most_forward_parameters) {
      return run<typename Base::template Dual<double>>(parameters, gradient, nullptr);
    } else {
      double memory[Tape<double>::bytes_for(tape_nodes) / sizeof(double)];
      Tape<double> tape(memory, tape_nodes, capacity);
      return run<Number<double, Reverse<double>>>(parameters, gradient, &tape);
    }
  }

  __device__ void linear_system(const double* parameters,
                                LinearSystem<double, linear>& system) const {
    double memory[doubles_for<Number<double, Untracked>>];
    this->collapse(parameters, memory, system);
  }

 private:
  template <class Real>
  static constexpr i64 doubles_for = Replay<Real>::bytes_for(cell_count, store_count) /
                                         sizeof(double) +
                                     1;

  template <class Real>
  __device__ double run(const double* parameters, double* gradient, Tape<double>* tape) const {
    double memory[doubles_for<Real>];
    const Share share = {team_size > 1 ? WarpTeam::rank() : 0, team_size};
    const double part = evaluate<Program, Real>(*this, share, parameters, gradient, memory, tape);
    if (team_size == 1) return part;
    for (int k = 0; is_tracked<Real> && k < capacity; ++k) gradient[k] = WarpTeam::sum(gradient[k]);
    return WarpTeam::sum(part);
  }
};

template <class... Jobs>
struct JobTable;

template <class First, class... Rest>
struct JobTable<First, Rest...> {
  template <int index>
  __device__ static auto at() {
    if constexpr (index == 0) {
      return First{};
    } else {
      return JobTable<Rest...>::template at<index - 1>();
    }
  }
};

template <bool warps, class Job, class Kernel>
__device__ void run_user_job(const Job& job, const Posterior<Kernel>& posterior,
                             LaunchReport* report, double* scratch) {
  if constexpr (warps && is_same<Job, NutsJob>) {
    run_warps(job, posterior, report, scratch);
  } else {
    run_threads(job, posterior, report);
  }
}

}  // namespace tercet::model

// The rest of the arguments are those of DeviceKernel.
#define TERCET_USER_KERNEL(job_index, warps, ...)                                                  \
  using TercetJob = decltype(tercet::JobList<tercet::model::JobTable>::at<job_index>());           \
  extern "C" __global__ void __launch_bounds__(tercet::largest_block<TercetJob>, 1) tercet_kernel( \
      const __grid_constant__ TercetJob job,                                                       \
      const __grid_constant__ tercet::Posterior<tercet::model::DeviceKernel<__VA_ARGS__>>          \
          posterior,                                                                               \
      tercet::LaunchReport* report, double* scratch) {                                             \
    tercet::model::run_user_job<warps>(job, posterior, report, scratch);                           \
  }
