#include "host/cpu/cpu_backend.hpp"

#include <algorithm>
#include <atomic>
#include <memory_resource>
#include <numeric>
#include <optional>

#include "host/cpu/anneal_lanes.hpp"
#include "host/cpu/batch_call.hpp"
#include "host/cpu/cpu_device.hpp"
#include "host/cpu/hmc_lanes.hpp"

namespace tercet {
namespace {

// Enough workers at once to hide the latency of one batch behind the next.
constexpr int resident_workers = 32;

// The batch backend gathers this many points, enough to share the cost of a call or to fill a pool
// of processes.
constexpr int most_pending_points = 4096;

int round_up(int count, int multiple) { return (count + multiple - 1) / multiple * multiple; }

// Runs workers `next` to `end`, `slots` at a time: a slot whose worker ends takes the next one.
template <class Job, class Dim>
[[gnu::flatten]] u64 drive_lanes(const Job& job, Dim dim, int next, int end, int slots,
                                 const BatchFunction& function, const Backend& backend) {
  using Worker = typename Job::template Worker<Dim, SoloTeam>;
  const int scratch_size = Job::scratch_size(dim);
  BatchCall call(function, backend, Job::space, dim, slots);
  constexpr std::size_t cache_line = 64;
  std::pmr::monotonic_buffer_resource arena;
  auto* const scratch =
      static_cast<double*>(arena.allocate(sizeof(double) * scratch_size * slots, cache_line));

  std::vector<std::optional<Worker>> workers(slots);
  std::vector<int> active(slots);
  std::iota(active.begin(), active.end(), 0);
  u64 calls = 0;
  for (int count = slots; count > 0; calls += count) {
    const int before = std::exchange(count, 0);
    for (int k = 0; k < before; ++k) {
      const int slot = active[k];
      std::optional<Worker>& worker = workers[slot];
      const double* point = nullptr;
      while (!(worker && (point = worker->propose()) != nullptr) && next < end) {
        worker.emplace(job, next++, dim, scratch + std::size_t(scratch_size) * slot, SoloTeam{});
      }
      if (point == nullptr) continue;
      for (int i = 0; i < dim; ++i) call.point(i, count) = point[i];
      active[count++] = slot;
    }
    call.evaluate(count);
    for (int k = 0; k < count; ++k) workers[active[k]]->tell(call.answer(k));
  }
  return calls;
}

class CpuBackend final : public Backend {
 public:
  // Without a pool, it is the batch backend.
  CpuBackend(std::unique_ptr<BatchFunction> function, ThreadPool* pool)
      : function_(std::move(function)), pool_(pool), device_(pool) {}

  Device& device() override { return device_; }
  int full_width() const override { return 512; }

  u64 repeat(const AnyJob& any_job, int rounds, const AfterRound& after) override {
    u64 calls = 0;
    for (int round = 0; round < rounds; ++round) {
      calls += std::visit([&](const auto& job) { return run_once(job); }, any_job);
      if (after) after();
    }
    return calls;
  }

 private:
  template <class Job>
  u64 run_once(const Job& job) {
    if constexpr (!Job::is_general) {
      if (job.dim == 2) return spread(job, FixedDim<2>{});
      if (job.dim == 3) return spread(job, FixedDim<3>{});
    }
    return spread(job, job.dim);
  }

  // Whole lanes, at least one task for each thread, and a few each if there is plenty of work.
  int workers_per_task(const JobShape& job) const {
    if (pool_ == nullptr) return std::max(job.workers, 1);
    if (job.group_size > 1) return job.group_size;
    const int share = (job.workers + pool_->size() - 1) / pool_->size();
    return round_up(std::max({1, std::min(share, resident_workers), share / 8}),
                    function_->lanes());
  }

  int slots_for(const JobShape& job) const {
    if (pool_ == nullptr) return round_up(most_pending_points, job.group_size);
    return job.group_size > 1 ? job.group_size : resident_workers;
  }

  template <class Job, class Dim>
  u64 spread(const Job& job, Dim dim) {
    const int per_task = workers_per_task(job);
    const int tasks = (job.workers + per_task - 1) / per_task;
    const int slots = slots_for(job);
    std::atomic<u64> calls = 0;
    const auto run_task = [&](int task) {
      const int first = task * per_task;
      const int count = std::min(per_task, job.workers - first);
      if constexpr (std::is_same_v<Job, HmcJob>) {
        calls += drive_hmc(job, first, first + count, slots, *function_, *this);
      } else if constexpr (std::is_base_of_v<AnnealShape, Job>) {
        calls += drive_particles(job, Job::space, first, first + count, std::min(slots, count),
                                 *function_, *this);
      } else {
        calls +=
            drive_lanes(job, dim, first, first + count, std::min(slots, count), *function_, *this);
      }
    };
    // With too few chains to go round, the threads share each evaluation instead.
    if (pool_ == nullptr || tasks < std::min(pool_->size(), function_->shards())) {
      for (int task = 0; task < tasks; ++task) run_task(task);
    } else {
      pool_->for_each(tasks, run_task);
    }
    return calls;
  }

  std::unique_ptr<BatchFunction> function_;
  ThreadPool* pool_;
  CpuDevice device_;
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(std::unique_ptr<BatchFunction> function,
                                          ThreadPool& pool) {
  return std::make_unique<CpuBackend>(std::move(function), &pool);
}

std::unique_ptr<Backend> make_batch_backend(std::unique_ptr<BatchFunction> function) {
  return std::make_unique<CpuBackend>(std::move(function), nullptr);
}

}  // namespace tercet
