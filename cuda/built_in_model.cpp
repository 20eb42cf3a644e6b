#include "cuda/built_in_model.hpp"

#include <algorithm>

namespace tercet {
namespace {

template <class Model>
class BuiltInGpuModel final : public GpuModel {
 public:
  BuiltInGpuModel(Gpu& gpu, const Model& model, std::span<const double> table,
                  std::span<const Prior> priors, double operations, bool may_fuse)
      : gpu_(gpu),
        table_(gpu, table),
        priors_(gpu, priors),
        posterior_{model, priors_.data()},
        operations_(operations),
        may_fuse_(may_fuse && has_fused_models(gpu)) {
    posterior_.model.table = table_.data();
  }

  double operations() const override { return operations_; }
  int most_shards() const override { return shards_for_rows(posterior_.model.longest_vector); }

  void evaluate(Need need, const ModelCall& call) override {
    const i64 threads = i64{call.points} * call.shards;
    if (need == Need::value) {
      gpu_.enqueue(threads, EvaluateShards<Model, Need::value>{posterior_, call});
    } else if (need == Need::gradient) {
      gpu_.enqueue(threads, EvaluateShards<Model, Need::gradient>{posterior_, call});
    } else {
      gpu_.enqueue(threads, EvaluateShards<Model, Need::collapsed>{posterior_, call});
    }
  }

  bool fuses(const AnyJob& any_job) override {
    const auto suits = [&](const auto& job) {
      // One thread would walk many rows while most of the card stood idle.
      const bool wants_shards = Card::serial_seconds(operations_) > 4 * Card::least_step_seconds &&
                                most_shards() > 1 && job.workers < gpu_.card().threads_to_fill();
      return !job.is_general && !wants_shards && is_short_when_fused(gpu_.card(), job, operations_);
    };
    return may_fuse_ && std::visit(suits, any_job);
  }

  void run_fused(const AnyJob& any_job, LaunchReport* report) override {
    std::visit(
        [&]<class Job>(const Job& job) {
          Fused<Job, Model> fused = {job, posterior_, report};
          gpu_.start(gpu_.try_find(typeid(fused)), data_of(fused), job.workers, 1,
                     job.group_size > 1 ? job.group_size : 0);
        },
        any_job);
  }

 private:
  Gpu& gpu_;
  Buffer<double> table_;
  Buffer<Prior> priors_;
  Posterior<Model> posterior_;
  double operations_;
  bool may_fuse_;
};

}  // namespace

bool has_fused_models(const Gpu& gpu) {
  return gpu.try_find(typeid(Fused<NutsJob, LcdmModel>)) != nullptr;
}

std::unique_ptr<Backend> make_gpu_backend(std::shared_ptr<Gpu> gpu, const PreparedModel& prepared,
                                          std::span<const Prior> priors, double operations,
                                          bool may_fuse) {
  return std::visit(
      [&]<class Model>(const Model& model) {
        auto on_gpu = std::make_unique<BuiltInGpuModel<Model>>(*gpu, model, prepared.table, priors,
                                                               operations, may_fuse);
        return make_gpu_backend(std::move(gpu), std::move(on_gpu),
                                {priors, model.first_coefficient, model.linear_count()});
      },
      prepared.model);
}

}  // namespace tercet
