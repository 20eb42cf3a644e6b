// Launches any job on one model, given where its kernels are.
#pragma once

#include <thrust/device_vector.h>

#include <type_traits>

#include "cuda/run_job.cuh"
#include "cuda/runtime.cuh"
#include "host/backend.hpp"
#include "kernels/model/layout.hpp"

namespace tercet {

template <class Model>
struct BuiltInKernels {
  static constexpr bool uses_warps = false;

  template <class Job>
  const void* find(std::size_t /*job_index*/) {
    return reinterpret_cast<const void*>(run_job<Job, Model>);
  }
};

template <class Model, class Kernels>
class CudaBackend final : public Backend {
 public:
  CudaBackend(const Model& model, std::span<const double> table, std::span<const Prior> priors,
              Kernels kernels)
      : kernels_(std::move(kernels)),
        table_(table.data(), table.data() + table.size()),
        priors_(priors.data(), priors.data() + priors.size()),
        fault_point_(priors.size()),
        report_(1),
        posterior_{model, priors_.data().get()} {
    posterior_.model.table = table_.data().get();
  }

  std::string_view name() const override { return "cuda"; }
  std::pmr::memory_resource* memory() const override { return managed_memory(); }
  int full_width() const override { return kernels_.uses_warps ? 2048 : 32768; }

  u64 run(const AnyJob& any_job) override {
    return std::visit([&](const auto& job) { return launch(job, any_job.index()); }, any_job);
  }

  void sort_indices(std::span<const double> keys, std::span<int> order) override {
    sort_indices_on_device(keys, order);
  }

 private:
  // The kernel's Posterior<Model>, whose template a user's layout does not fill.
  struct Argument {
    Model model;
    const Prior* priors;
  };

  template <class Job>
  u64 launch(Job job, std::size_t job_index) {
    if (job.workers == 0) return 0;
    const bool warps = kernels_.uses_warps && std::is_same_v<Job, NutsJob>;
    const int block = warps                ? warp_size
                      : job.group_size > 1 ? job.group_size
                                           : uncoupled_block_size;
    const int blocks = warps ? job.workers : (job.workers + block - 1) / block;
    if (warps) scratch_.resize(std::size_t(job.workers) * Job::scratch_size(job.dim));
    if constexpr (std::is_same_v<Model, model::Layout>)
      posterior_.model.team_size = warps ? warp_size : 1;

    report_[0] = LaunchReport{0, 0, fault_point_.data().get()};
    LaunchReport* on_device = report_.data().get();
    double* scratch = scratch_.data().get();
    void* arguments[] = {&job, &posterior_, &on_device, &scratch};
    check(cudaLaunchKernel(kernels_.template find<Job>(job_index), dim3(blocks), dim3(block),
                           arguments, 0, nullptr),
          "launching a kernel");
    check(cudaDeviceSynchronize(), "running a kernel");
    const LaunchReport report = report_[0];
    if (report.faulted != 0) {
      std::vector<double> point(job.dim);
      thrust::copy_n(fault_point_.begin(), job.dim, point.data());
      throw ModelFault(Job::space, std::move(point));
    }
    return report.calls;
  }

  Kernels kernels_;
  thrust::device_vector<double> table_;
  thrust::device_vector<Prior> priors_;
  thrust::device_vector<double> fault_point_;
  thrust::device_vector<double> scratch_;
  thrust::device_vector<LaunchReport> report_;
  Argument posterior_;
};

}  // namespace tercet
