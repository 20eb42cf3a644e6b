#include "host/cpu/cpu_backend.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "host/base/evaluations.hpp"
#include "host/base/priors.hpp"

namespace tercet {
namespace {

// Point k is (k + 1, k + 1.5, k + 2, ...), and its log likelihood is -(k + 1), or `bad_answer` for
// the points from `first_bad` on.
class SpyFunction final : public BatchFunction {
 public:
  SpyFunction(int count, int first_bad, double bad_answer)
      : count_(count), first_bad_(first_bad), bad_answer_(bad_answer) {}

  int lanes() const override { return 8; }
  int extra_count(Space /*space*/, int /*dim*/) const override { return 0; }

  void evaluate(Space /*space*/, const PointBatch& batch) const override {
    for (int column = 0; column < batch.count || column % lanes() != 0; ++column) {
      ASSERT_LT(column, batch.stride);
      const double first = batch.points[column];
      ASSERT_TRUE(first >= 1 && first <= count_ && first == std::floor(first)) << first;
      for (int i = 1; i < batch.dim; ++i) {
        ASSERT_EQ(batch.points[i * batch.stride + column], first + 0.5 * i);
      }
      // The answers for padding are poison, which the backend must not look at.
      const double answer = first > first_bad_ ? bad_answer_ : -first;
      batch.answers[column] = column < batch.count ? answer : std::nan("");
      batch.answers[batch.stride + column] = 0;
    }
  }

 private:
  int count_;
  int first_bad_;
  double bad_answer_;
};

struct Trial {
  Trial(int dim, int count, int threads, int first_bad, double bad_answer)
      : pool(threads),
        backend(
            make_cpu_backend(std::make_unique<SpyFunction>(count, first_bad, bad_answer), pool)),
        at(target_of(dim), Space::natural, count) {
    for (int k = 0; k < count; ++k) {
      for (int i = 0; i < dim; ++i) at.point(k)[i] = k + 1 + 0.5 * i;
    }
  }

  static Target target_of(int dim) {
    Parameter parameter{};
    parameter.prior = uniform(0, 1e6);
    Target target{};
    target.parameters.assign(dim, parameter);
    return target;
  }

  u64 run() { return backend->run(EvaluationJob(at, backend->device()).job()); }

  ThreadPool pool;
  std::unique_ptr<Backend> backend;
  Evaluations at;
};

TEST(CpuBackend, ShowsTheModelOnlyRealPointsAndCountsEachOnce) {
  for (const int dim : {1, 2, 3, 6}) {
    for (const int count : {0, 1, 7, 8, 9, 33, 1001}) {
      for (const int threads : {1, 3}) {
        Trial trial(dim, count, threads, count, 0);
        ASSERT_EQ(trial.run(), u64(count));
        for (int k = 0; k < count; ++k) ASSERT_EQ(trial.at.log_like[k], -(k + 1));
      }
    }
  }
}

TEST(CpuBackend, ReportsTheFirstPointOfANanOrInfinityAtAnyThreadCount) {
  for (const double bad_answer : {std::nan(""), infinity()}) {
    for (const int threads : {1, 4}) {
      try {
        Trial(3, 1000, threads, 437, bad_answer).run();
        FAIL() << bad_answer << " was accepted";
      } catch (const ModelFault& fault) {
        EXPECT_EQ(fault.space, Space::natural);
        EXPECT_EQ(fault.point, (std::vector<double>{438, 438.5, 439}));
      }
    }
  }
}

TEST(CpuBackend, TakesZeroLikelihoodAsAnAnswer) {
  Trial trial(2, 10, 1, 5, -infinity());
  EXPECT_EQ(trial.run(), 10U);
  EXPECT_EQ(trial.at.log_like[9], -infinity());
}

}  // namespace
}  // namespace tercet
