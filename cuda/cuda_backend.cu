#include <thrust/device_vector.h>

#include "cuda/cuda_backend.hpp"
#include "cuda/run_job.cuh"
#include "cuda/runtime.cuh"

namespace tercet {
namespace {

template <class Model>
class CudaBackend final : public Backend {
 public:
  CudaBackend(const Model& model, std::span<const double> table, std::span<const Prior> priors)
      : table_(table.data(), table.data() + table.size()),
        priors_(priors.data(), priors.data() + priors.size()),
        report_(1),
        posterior_{model, priors_.data().get()} {
    posterior_.model.table = table_.data().get();
  }

  std::string_view name() const override { return "cuda"; }
  std::pmr::memory_resource* memory() const override { return managed_memory(); }
  int full_width() const override { return 32768; }

  u64 run(const AnyJob& any_job) override {
    return std::visit([&](const auto& job) { return launch(job); }, any_job);
  }

  void sort_indices(std::span<const double> keys, std::span<int> order) override {
    sort_indices_on_device(keys, order);
  }

 private:
  template <class Job>
  u64 launch(const Job& job) {
    if (job.workers == 0) return 0;
    const int block = job.group_size > 1 ? job.group_size : uncoupled_block_size;
    LaunchReport<Model>* on_device = report_.data().get();
    check(cudaMemset(on_device, 0, sizeof *on_device), "clearing memory");
    run_job<<<(job.workers + block - 1) / block, block>>>(job, posterior_, on_device);
    check(cudaGetLastError(), "launching a kernel");
    check(cudaDeviceSynchronize(), "running a kernel");
    const LaunchReport<Model> report = report_[0];
    if (report.faulted != 0) {
      throw ModelFault(Job::space, {report.fault_point, report.fault_point + job.dim});
    }
    return report.calls;
  }

  thrust::device_vector<double> table_;
  thrust::device_vector<Prior> priors_;
  thrust::device_vector<LaunchReport<Model>> report_;
  Posterior<Model> posterior_;
};

}  // namespace

std::unique_ptr<Backend> make_cuda_backend(const AnyModel& any_model, std::span<const double> table,
                                           std::span<const Prior> priors) {
  return std::visit(
      [&]<class Model>(const Model& model) -> std::unique_ptr<Backend> {
        return std::make_unique<CudaBackend<Model>>(model, table, priors);
      },
      any_model);
}

}  // namespace tercet
