// The GPU thread's own loop, on host threads, against the CPU backend.
#include <gtest/gtest.h>

#include <atomic>
#include <barrier>
#include <mutex>
#include <optional>
#include <thread>

#include "host/app/run/set_up.hpp"
#include "host/cpu/built_in.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/inference/gpu_check.hpp"
#include "host/inference/processor.hpp"
#include "host/inference/sample.hpp"
#include "host/models/agreement.hpp"
#include "host/samplers/ensemble/run.hpp"
#include "kernels/drive.hpp"
#include "problems/built_in_model.hpp"
#include "tests/support/models.hpp"

namespace tercet {
namespace {

struct ThreadGroup {
  void barrier() const {
    if (meeting != nullptr) meeting->arrive_and_wait();
  }

  std::barrier<>* meeting;
};

// Launches a job as the CUDA backend does, with a host thread for each thread of a block.
class ThreadBackend final : public Backend {
 public:
  explicit ThreadBackend(const Setup& setup)
      : priors_(setup.priors()),
        prepared_(prepare(setup)),
        posterior_{std::get<LcdmModel>(prepared_.model), priors_.data()} {
    posterior_.model.table = prepared_.table.data();
  }

  Device& device() override { return host_device(); }
  int full_width() const override { return 512; }

  u64 repeat(const AnyJob& any_job, int rounds, const AfterRound& after) override {
    u64 calls = 0;
    for (int round = 0; round < rounds; ++round) {
      calls += std::visit([&](const auto& job) { return launch(job); }, any_job);
      if (after) after();
    }
    return calls;
  }

 private:
  template <class Job>
  u64 launch(const Job& job) {
    std::mutex mutex;
    std::optional<std::vector<double>> fault;
    const auto report_fault = [&](const double* point) {
      const std::lock_guard lock(mutex);
      fault.emplace(point, point + job.dim);
    };
    const u64 calls = on_threads(job, [&](int index, const ThreadGroup& group) {
      return drive_worker(job, posterior_, index, group, report_fault);
    });
    if (fault) throw ModelFault(Job::space, *fault);
    return calls;
  }

  static u64 on_threads(const JobShape& job,
                        const std::function<u64(int, const ThreadGroup&)>& drive) {
    const bool coupled = job.group_size > 1;
    const int block = coupled ? job.group_size : 3;
    std::barrier meeting(block);
    std::atomic<u64> calls = 0;
    std::vector<std::thread> threads(block);
    for (int first = 0; first < block; ++first) {
      threads[first] = std::thread([&, first] {
        for (int index = first; index < job.workers; index += block) {
          calls += drive(index, {coupled ? &meeting : nullptr});
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    return calls;
  }

  std::vector<Prior> priors_;
  PreparedModel prepared_;
  Posterior<LcdmModel> posterior_;
};

std::unique_ptr<Backend> scalar_backend(const Setup& setup, ThreadPool& pool) {
  return make_cpu_backend(make_batch_function(prepare(setup), setup.priors(), Arithmetic::scalar),
                          pool);
}

// Short, so that differences in rounding have no time to grow.
Result short_ensemble_run(const Setup& setup, bool tempering, Backend& backend, ThreadPool& pool) {
  const Settings settings = {
      .chains = 2, .warmup = 30, .draws = 10, .walkers = 12, .tempering = tempering};
  RunContext context(setup.target, settings, backend, pool);
  Result result = run_ensemble(context);
  result.draws = std::move(result.draws).moved_to(host_device());
  return result;
}

TEST(DriveWorker, EvaluatesAsTheCpuBackendDoes) {
  const auto setup = with_all_free("lcdm");
  ThreadPool pool(2);
  ThreadBackend threads(setup);
  EXPECT_NO_THROW(require_agreement(setup.target, threads, *scalar_backend(setup, pool)));
}

TEST(DriveWorker, MovesAnEnsembleAsTheCpuBackendDoes) {
  const auto setup = set_up(request_for("lcdm"));
  ThreadPool pool(2);
  ThreadBackend threads(setup);
  for (const bool tempering : {false, true}) {
    const Result fused = short_ensemble_run(setup, tempering, threads, pool);
    const Result packed = short_ensemble_run(setup, tempering, *scalar_backend(setup, pool), pool);
    EXPECT_EQ(fused.likelihood_calls, packed.likelihood_calls);
    ASSERT_EQ(fused.draws.count(), packed.draws.count());
    for (int i = 0; i < setup.target.dim(); ++i) {
      for (i64 k = 0; k < packed.draws.count(); ++k) {
        ASSERT_NEAR(fused.draws.parameter(i)[k] / packed.draws.parameter(i)[k], 1, 1e-6);
      }
    }
  }
}

}  // namespace
}  // namespace tercet
