// Sorts, sums and the statistics that are made of them, on each device.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <vector>

#include "cuda/kernels/lists.hpp"
#include "host/app/run/set_up.hpp"
#include "host/cpu/cpu_device.hpp"
#include "host/inference/processor.hpp"
#include "host/inference/sample.hpp"
#include "host/inference/self_check.hpp"
#include "host/stats/chains.hpp"
#include "host/stats/extremes.hpp"
#include "host/stats/sort.hpp"
#include "host/stats/strata.hpp"
#include "host/stats/weighted.hpp"
#include "kernels/reductions/weights.hpp"
#include "problems/built_in_model.hpp"
#include "tests/stats/synthetic.hpp"
#include "tests/support/backends.hpp"

namespace tercet {
namespace {

using synthetic::autoregressive;

class Statistics : public OnEachBackend {};

// Small whole numbers, whose sums are exact in any order.
std::vector<double> whole_numbers(int count) {
  std::vector<double> values = autoregressive(1, count);
  for (double& value : values) value = std::floor(20 * value);
  return values;
}

void expect_same(const Marginal& actual, const Marginal& expected, double tolerance) {
  int index = 0;
  for (const auto figure : {&Marginal::mean, &Marginal::sd, &Marginal::mcse, &Marginal::mcse_sd,
                            &Marginal::q05, &Marginal::q50, &Marginal::q95, &Marginal::ess_bulk,
                            &Marginal::ess_tail, &Marginal::rhat, &Marginal::tau}) {
    SCOPED_TRACE(index++);
    if (std::isfinite(expected.*figure)) {
      EXPECT_NEAR(actual.*figure, expected.*figure, tolerance * std::abs(expected.*figure));
    } else {
      EXPECT_EQ(std::fpclassify(actual.*figure), std::fpclassify(expected.*figure));
    }
  }
}

TEST_P(Statistics, TheSortIsStableAndTakesInfinities) {
  for (const int count : {1, 2, 33, 70001}) {
    std::vector<double> values = whole_numbers(count);
    for (int i = 1; i < count; i += 9) values[i] = i % 2 == 0 ? infinity() : -infinity();
    std::vector<u32> origins(count);
    std::iota(origins.begin(), origins.end(), 0);
    std::ranges::stable_sort(origins, {}, [&](u32 i) { return values[i]; });
    const diagnostics::Sorted sorted(device(), Buffer<double>(device(), values).data(), count);
    std::ranges::sort(values);
    EXPECT_TRUE(sorted.origins.download() == origins) << count;
    EXPECT_TRUE(sorted.values.download() == values) << count;
  }
}

TEST_P(Statistics, RunningSumsAreThoseOfALoopEvenInPlace) {
  for (const int count : {1, 64, 65, 4097, 300000}) {
    std::vector<double> values = whole_numbers(count);
    Buffer<double> sums(device(), values);
    device().cumulate(sums.data(), count, sums.data());
    std::partial_sum(values.begin(), values.end(), values.begin());
    EXPECT_TRUE(sums.download() == values) << count;
  }
}

TEST_P(Statistics, ReductionsFoldRowsOfAnyLength) {
  constexpr int rows = 3;
  for (const int length : {1, 31, chunk_length, chunk_length + 1, 40 * chunk_length + 7}) {
    const std::vector<double> values = whole_numbers(rows * length);
    const Buffer<double> sent(device(), values);
    const auto sums = reduce(device(), rows, length, FoldValues<Add>{{}, sent.data(), length});
    const auto tops = reduce(device(), rows, length, FoldValues<Largest>{{}, sent.data(), length});
    for (int row = 0; row < rows; ++row) {
      const auto own = std::span(values).subspan(row * length, length);
      EXPECT_EQ(sums[row], std::accumulate(own.begin(), own.end(), 0.0)) << length;
      EXPECT_EQ(tops[row], std::ranges::max(own)) << length;
    }
    EXPECT_EQ(index_of_largest(device(), sent.data(), sent.size()),
              std::ranges::max_element(values) - values.begin());
  }
}

// The second shape goes to cuBLAS.
TEST_P(Statistics, ProductsAreThoseOfThreeLoops) {
  const std::vector<double> values = whole_numbers(20000);
  const Buffer<double> sent(device(), values);
  for (const auto& [rows, columns, depth] : {std::array<i64, 3>{3, 2, 2500}, {40, 37, 50}}) {
    for (const int flips : {0, 1, 2, 3}) {
      const auto product_of = [&, m = rows, n = columns, k = depth](const double* data) {
        const bool left = flips % 2 == 1;
        const bool right = flips / 2 == 1;
        return Product{
            m, n, k, {data, (left ? k : m) + 1, left}, {data + 7, (right ? n : k) + 2, right}};
      };
      Buffer<double> result(device(), rows * columns);
      device().multiply(product_of(sent.data()), result.data());
      const Product on_host = product_of(values.data());
      std::vector<double> expected(rows * columns);
      for (i64 entry = 0; entry < rows * columns; ++entry) {
        for (i64 k = 0; k < depth; ++k)
          expected[entry] += on_host.left(entry % rows, k) * on_host.right(k, entry / rows);
      }
      EXPECT_TRUE(result.download() == expected) << rows << ' ' << flips;
    }
  }
}

TEST_P(Statistics, ChainsGetTheHostsFigures) {
  struct Shape {
    int chains;
    int chains_per_group;
    int length;
    double correlation;
  };
  // The last two need further rounds of lags, and the FFT.
  for (const Shape shape : {Shape{1024, 8, 101, 0.5},
                            {3, 1, 5, 0},
                            {2, 1, 3, 0},
                            {8, 4, 2000, -0.5},
                            {4, 1, 3001, 0.995},
                            {2, 1, 70000, 0.999999}}) {
    for (const bool tied : {false, true}) {
      SCOPED_TRACE(testing::Message() << shape.length << (tied ? " tied" : ""));
      if (tied && shape.length > 10000) continue;
      std::vector<double> draws = autoregressive(shape.chains, shape.length, shape.correlation);
      for (double& draw : draws) draw = tied ? std::floor(3 * draw) : draw;
      const Buffer<double> sent(device(), draws);
      expect_same(summarize_chains(device(), span_of(sent), shape.chains, shape.chains_per_group),
                  summarize_chains(draws, shape.chains, shape.chains_per_group), 1e-8);
    }
  }
}

TEST_P(Statistics, StuckAndBrokenChainsAreMarked) {
  std::vector<double> draws(64 * 100);
  for (std::size_t i = 0; i < draws.size(); ++i) draws[i] = std::floor(i / 100.0);
  const Marginal stuck = summarize_chains(device(), span_of({device(), draws}), 64);
  EXPECT_EQ(stuck.ess_bulk, 0);
  EXPECT_EQ(stuck.rhat, infinity());
  draws[4321] = not_applicable;
  EXPECT_TRUE(std::isnan(summarize_chains(device(), span_of({device(), draws}), 64).mean));
}

TEST_P(Statistics, WeightedDrawsGetTheHostsFigures) {
  std::vector<double> draws = autoregressive(1, 30000);
  std::vector<double> weights(draws.size());
  for (std::size_t i = 0; i < draws.size(); ++i) {
    weights[i] = i % 5 == 0 ? 0 : std::exp(draws[i]);
    draws[i] = i % 5 == 0 ? not_applicable : std::floor(50 * draws[i]);
  }
  const Buffer<double> sent_draws(device(), draws);
  const Buffer<double> sent_weights(device(), weights);
  expect_same(summarize_weighted(device(), span_of(sent_draws), span_of(sent_weights)),
              summarize_weighted(draws, weights), 1e-10);
  EXPECT_EQ(pareto_k(device(), span_of(sent_weights)), pareto_k(weights));
  const Buffer<u32> picks = spread_rows({{}, span_of(sent_weights), &device()}, 5000);
  EXPECT_TRUE(std::ranges::equal(picks.download(), resample(weights, 5000, 0.5)));
}

TEST_P(Statistics, ModesAreFoundAndWeighed) {
  constexpr std::array weights = {0.7, 0.299, 0.001};
  constexpr int count = 100000;
  synthetic::Random random;
  std::vector<double> values(2 * count);
  for (int k = 0; k < count; ++k) {
    const double u = random.uniform();
    const int mode = u < weights[0] ? 0 : u < 1 - weights[2] ? 1 : 2;
    values[k] = random.normal() + (mode == 0 ? 0 : 30);
    values[count + k] = random.normal() + (mode == 2 ? 50 : 0);
  }
  const Buffer<double> sent(device(), values);
  const PointCloud cloud = {{span_of(sent).first(count), span_of(sent).last(count)}, {}, &device()};
  const std::vector<Mode> modes = summarize_modes(cloud, ModePartition(cloud).label(cloud), 100);
  ASSERT_EQ(modes.size(), weights.size());
  for (std::size_t k = 0; k < modes.size(); ++k) {
    const double error = std::sqrt(weights[k] * (1 - weights[k]) / count);
    EXPECT_NEAR(modes[k].weight, weights[k], 4 * error);
    EXPECT_NEAR(modes[k].weight_err / error, 1, 0.25);
    EXPECT_NEAR(modes[k].center[0], k == 0 ? 0 : 30, 4 * modes[k].center_err[0]);
    EXPECT_NEAR(modes[k].center_err[0] * std::sqrt(weights[k] * count), 1, 0.25);
  }
}

TEST_P(Statistics, TheSelfCheckPasses) { EXPECT_NO_THROW(require_true_statistics(device())); }

TERCET_ON_EACH_BACKEND(Statistics);

TEST(StatisticsOnThreads, GiveTheSameBits) {
  ThreadPool pool(3);
  CpuDevice shared(&pool);
  const std::vector<double> draws = autoregressive(40, 5001, 0.5);
  expect_same(summarize_chains(shared, draws, 40), summarize_chains(draws, 40), 0);
  expect_same(summarize_weighted(shared, draws, {}), summarize_weighted(draws, {}), 0);
}

TEST(StatisticsTraffic, ChainsThatMixCostThreeSmallDownloads) {
  const std::shared_ptr<Gpu> gpu = simulated_gpu();
  const Buffer<double> draws(*gpu, autoregressive(1024, 101, 0.5));
  summarize_chains(*gpu, span_of(draws), 1024, 8);
  EXPECT_EQ(gpu->traffic().synchronizations, 3U);
  EXPECT_LT(gpu->traffic().bytes_to_host, 4000U);
}

struct SimulatedRun {
  Result result;
  Traffic traffic;
};

// The GPU is gone when it returns.
SimulatedRun run_simulated(const Settings& settings, bool wants_draws, bool has_host_backend) {
  const auto setup = set_up({"lcdm"});
  Target target = setup.target;
  // An output, for which the backend has no kernel.
  target.outputs = {{"twice", true}};
  target.shown = {{false, 0}, {true, 0}};
  target.record = [](std::span<const double> point, double* outputs) { outputs[0] = 2 * point[0]; };
  ThreadPool pool(1);
  const Processor processor = choose_processor(setup, settings, DeviceChoice::simulated, pool);
  const auto host = make_backend(setup, DeviceChoice::cpu, pool);
  RunContext context(
      target, settings, *processor.backend, pool, {},
      {.wants_draws = wants_draws, .host_backend = has_host_backend ? host.get() : nullptr});
  Result result = sample(context);
  return {std::move(result), processor.gpu->traffic()};
}

TEST(StatisticsTraffic, DrawsThatAreNotWantedStayBehindAndChangeNoFigure) {
  for (const Sampler sampler : {Sampler::nuts, Sampler::nested, Sampler::grid}) {
    const SimulatedRun all = run_simulated({.sampler = sampler, .ess = 3e4}, true, true);
    const SimulatedRun few = run_simulated({.sampler = sampler, .ess = 3e4}, false, true);
    for (const SimulatedRun* run : {&all, &few})
      EXPECT_EQ(&run->result.draws.device(), &host_device());
    EXPECT_LT(5 * few.result.draws.count(), all.result.draws.count());
    EXPECT_GT(all.traffic.bytes_to_host, few.traffic.bytes_to_host + 8 * all.result.draws.count());
    expect_same(few.result.marginals[0], all.result.marginals[0], 0);
    EXPECT_EQ(few.result.modes[0].center_err, all.result.modes[0].center_err);
    EXPECT_EQ(few.result.best_fit, all.result.best_fit);
    EXPECT_EQ(few.result.notes, all.result.notes);
    EXPECT_NEAR(few.result.marginals[1].q95, 2 * all.result.marginals[0].q95, 1e-12);
    EXPECT_NEAR(few.result.modes[0].sd[1], 2 * all.result.modes[0].sd[0], 1e-12);
    EXPECT_EQ(few.result.draws.parameter(1).back(), 2 * few.result.draws.parameter(0).back());
    const Marginal sketch = summarize_weighted(few.result.draws.parameter(0), {});
    EXPECT_NEAR(sketch.mean, all.result.marginals[0].mean, 4 * sketch.mcse);
  }
}

TEST(StatisticsOnAGpu, SmcAgreesWithTheGridThere) {
  const Result grid = run_simulated({.sampler = Sampler::grid}, false, true).result;
  const Result smc = run_simulated({.sampler = Sampler::smc}, false, true).result;
  EXPECT_TRUE(smc.findings.empty());
  EXPECT_NEAR(smc.log_z, grid.log_z, 4 * smc.log_z_err);
  EXPECT_NEAR(smc.marginals[0].mean, grid.marginals[0].mean, 4 * smc.marginals[0].mcse);
}

TEST(StatisticsTraffic, TheSurveyTakesTheHostsBackendAndItsCallsCount) {
  const SimulatedRun on_gpu = run_simulated({.sampler = Sampler::nuts}, false, false);
  const SimulatedRun on_host = run_simulated({.sampler = Sampler::nuts}, false, true);
  EXPECT_TRUE(on_gpu.result.findings.empty() && on_host.result.findings.empty());
  EXPECT_GT(on_gpu.result.check_calls, 5000U);
  EXPECT_NEAR(1.0 * on_host.result.check_calls / on_gpu.result.check_calls, 1, 0.2);
  EXPECT_LT(on_host.traffic.synchronizations + 20, on_gpu.traffic.synchronizations);
}

TEST(SelfCheck, LaunchesEveryKernelOfTheStatisticsAtLittleCost) {
  std::set<std::type_index> launched;
  const std::shared_ptr<Gpu> gpu = simulated_gpu({.launched = &launched});
  require_true_statistics(*gpu);
  KernelTable listed;
  simulated::add_statistics(listed);
  for (const auto& [type, entry] : listed) EXPECT_TRUE(launched.contains(type)) << type.name();
  EXPECT_LT(gpu->traffic().synchronizations, 40U);
  EXPECT_LT(gpu->traffic().bytes_to_host, 40000U);
}

// A CPU of which one primitive makes one small mistake.
class FaultyDevice final : public Device {
 public:
  enum Fault { none, in_sort, in_cumulate, in_multiply, in_kernels };

  explicit FaultyDevice(Fault fault) : fault_(fault) {}

  std::string_view name() const override { return "faulty"; }
  bool is_host() const override { return true; }
  void* allocate(std::size_t bytes) override { return cpu_.allocate(bytes); }
  void release(void* memory, std::size_t bytes) override { cpu_.release(memory, bytes); }
  void copy(Direction direction, const Transfer& what) override { cpu_.copy(direction, what); }
  void clear(void* memory, std::size_t bytes) override { cpu_.clear(memory, bytes); }
  void share(int count, const std::function<void(int)>& task) override { cpu_.share(count, task); }

  void sort(const double* values, i64 count, double* sorted, u32* origins) override {
    cpu_.sort(values, count, sorted, origins);
    if (fault_ == in_sort) std::swap(origins[0], origins[count / 2]);
  }

  void cumulate(const double* values, i64 count, double* sums) override {
    cpu_.cumulate(values, count, sums);
    if (fault_ == in_cumulate) sums[count - 1] *= 1 + 1e-4;
  }

  void multiply(const Product& product, double* result) override {
    cpu_.multiply(product, result);
    if (fault_ == in_multiply) result[0] *= 1 + 1e-5;
  }

 private:
  void launch(const Launch& launch) override {
    launch.on_host(launch.kernel.bytes, 0, launch.count);
    if (fault_ == in_kernels && launch.type == typeid(DivideWeights))
      launch.on_host(launch.kernel.bytes, 0, 1);
  }

  Fault fault_;
  Device& cpu_ = host_device();
};

TEST(SelfCheck, RefusesADeviceThatMakesAMistake) {
  FaultyDevice sound(FaultyDevice::none);
  EXPECT_NO_THROW(require_true_statistics(sound));
  for (const auto fault : {FaultyDevice::in_sort, FaultyDevice::in_cumulate,
                           FaultyDevice::in_multiply, FaultyDevice::in_kernels}) {
    FaultyDevice faulty(fault);
    EXPECT_THROW(require_true_statistics(faulty), DeviceError) << fault;
  }
}

}  // namespace
}  // namespace tercet
