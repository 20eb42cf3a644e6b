// What only a GPU does with linear models. Their answers on it are in samplers_test.cpp.
#include "host/app/measure/linear_cases.hpp"
#include "host/app/run/set_up.hpp"
#include "host/inference/run.hpp"
#include "host/models/linear/gpu_check.hpp"
#include "host/models/model.hpp"
#include "host/samplers/checkpointer.hpp"
#include "problems/built_in_model.hpp"
#include "tests/support/backends.hpp"

namespace tercet {
namespace {

using linear::Family;

class LinearOnGpu : public OnEachBackend {
 protected:
  // On the CPU if `gpu` is null.
  Result sample(const ModelRequest& request, const Settings& settings, std::shared_ptr<Gpu> gpu,
                const RunControl& control = {}) {
    const auto setup = set_up(request);
    const auto backend = gpu ? setup.model->gpu_backend(setup, std::move(gpu))
                             : setup.model->cpu_backend(setup, pool);
    return run_model(setup, settings, *backend, pool, {}, control).result;
  }

  ThreadPool pool{2};
};

INSTANTIATE_TEST_SUITE_P(, LinearOnGpu,
                         testing::Values(DeviceChoice::cuda, DeviceChoice::simulated),
                         backend_name);

// Each run starts by comparing its sweeps with the CPU's, and throws if they differ.
TEST_P(LinearOnGpu, TeamsOfEverySizeSweepAsOneThreadDoes) {
  for (const Family family : {Family::lasso, Family::horseshoe}) {
    for (const int size : {11, 19, 37, 67, 131}) {
      if (family == Family::horseshoe && size > 40) continue;
      ModelRequest request = simulate({Family::lasso, 2 * size, size, size / 2}, 1);
      request.linear.family = family;
      EXPECT_NO_THROW(sample(request, {.chains = 1, .warmup = 1, .draws = 4}, open_gpu())) << size;
    }
  }
}

TEST_P(LinearOnGpu, ThinnedDrawsStayOnTheDevice) {
  ModelRequest request = simulate({Family::lasso, 40, 8, 4}, 1);
  request.linear.draw_megabytes = 0.1;
  const auto gpu = open_gpu();
  constexpr int chains = 32;
  constexpr int draws = 2048;
  const Result result = sample(request, {.chains = chains, .draws = draws}, gpu);
  EXPECT_TRUE(result.findings.empty());
  // Of the ten columns, only the two scales come back whole: once to judge, and once at the end.
  EXPECT_LT(gpu->traffic().bytes_to_host, 5 * sizeof(double) * chains * draws);
  EXPECT_LT(gpu->traffic().bytes_to_device, 100'000U);
  EXPECT_LT(gpu->traffic().synchronizations, 50U);
}

TEST_P(LinearOnGpu, CheckpointsMoveBetweenDevices) {
  ModelRequest request = simulate({Family::horseshoe, 40, 6, 3}, 1);
  request.linear.family = Family::horseshoe;
  request.linear.draw_megabytes = 0.05;
  Record state;
  const auto run_to = [&](int draws, std::shared_ptr<Gpu> gpu) {
    Checkpointer checkpointer(state, 0, [&](const Record& reached) {
      state = reached;
      return true;
    });
    Result result =
        sample(request, {.chains = 8, .draws = draws}, std::move(gpu), {{}, &checkpointer});
    checkpointer.save();
    return result;
  };
  Result before = run_to(100, nullptr);
  for (const auto& [draws, on_gpu] : {std::pair(400, true), {800, false}, {1600, true}}) {
    Result after = run_to(draws, on_gpu ? open_gpu() : nullptr);
    for (int i = 0; i < after.draws.dim(); ++i) {
      // Thinning has dropped some of the earlier draws, but the first that is left is one of them.
      EXPECT_EQ(std::ranges::count(before.draws.parameter(i), after.draws.parameter(i)[0]), 1);
      EXPECT_NEAR(after.marginals[i].mean, before.marginals[i].mean, 4 * before.marginals[i].mcse);
      EXPECT_GT(after.marginals[i].ess_bulk, before.marginals[i].ess_bulk);
    }
    before = std::move(after);
  }
}

TEST_P(LinearOnGpu, OutputsMatchTheHosts) {
  for (const auto& [family, rows] :
       {std::pair(Family::scaled, 40), {Family::horseshoe, 40}, {Family::conjugate, 6}}) {
    ModelRequest request = simulate({Family::flat, rows, 9}, 1);
    request.linear.family = family;
    const auto setup = set_up(request);
    const Target& target = setup.target;
    const auto backend = make_backend(setup, GetParam(), pool);
    run_model(setup,
              {.sampler = Sampler::nuts, .chains = 2, .warmup = 5, .draws = 4, .max_depth = 3},
              *backend, pool);
    constexpr int count = 200;
    Draws draws(target.dim(), 1, count);
    Random random(1, Purpose::simulation, 0, 0);
    for (int i = 0; i < target.dim(); ++i) {
      for (double& value : draws.parameter(i))
        value = value_at(target.parameters[i].prior, Space::unit, random.uniform());
    }
    Draws sent = draws.copy_on_host(count).moved_to(backend->device());
    Draws outputs(static_cast<int>(target.outputs.size()), 1, count, 0, backend->device());
    ASSERT_TRUE(backend->fill_outputs({count, sent.column(0), outputs.column(0)}));
    outputs = outputs.copy_on_host(count);
    std::vector<double> point(target.dim());
    std::vector<double> expected(outputs.dim());
    for (int k = 0; k < count; ++k) {
      for (int i = 0; i < target.dim(); ++i) point[i] = draws.parameter(i)[k];
      target.record(point, expected.data());
      for (int j = 0; j < outputs.dim(); ++j)
        ASSERT_NEAR(outputs.parameter(j)[k], expected[j], 1e-10 * (1 + std::abs(expected[j])));
    }
  }
}

TEST_P(LinearOnGpu, TheDensityOfOtherDataIsRefused) {
  const auto loaded = [&](const tercet::Setup& setup, DeviceChoice device) {
    auto backend = make_backend(setup, device, pool);
    run_model(setup, {.sampler = Sampler::nuts, .chains = 2, .warmup = 5, .draws = 4}, *backend,
              pool);
    return backend;
  };
  const auto setup = set_up(simulate({Family::weak, 20, 3}, 1));
  const auto other = set_up(simulate({Family::weak, 20, 3}, 2));
  const auto on_gpu = loaded(setup, GetParam());
  EXPECT_NO_THROW(
      linear::require_same_density(setup.target, *on_gpu, *loaded(setup, DeviceChoice::cpu)));
  EXPECT_THROW(
      linear::require_same_density(setup.target, *on_gpu, *loaded(other, DeviceChoice::cpu)),
      DeviceError);
}

// Beyond the 2,048 terms of one chunk, a product of few entries borrows memory.
TEST_P(LinearOnGpu, AGraphKeepsTheMemoryThatItsProductsBorrow) {
  const auto gpu = open_gpu();
  constexpr int depth = 3000;
  const std::vector<double> ones(depth, 1);
  const Buffer<double> row(*gpu, ones);
  Buffer<double> sum(*gpu, 1);
  const auto graph = gpu->record([&] {
    gpu->multiply({1, 1, depth, {row.data(), 1}, {row.data(), depth}}, sum.data());
  });
  const std::vector<double> values = {5, 7};
  const Buffer<double> bystander(*gpu, values);
  graph->replay();
  EXPECT_EQ(sum.read(0), depth);
  EXPECT_EQ(bystander.download(), values);
}

class LinearOnSimulatedGpu : public LinearOnGpu {
  void SetUp() override {}
};

// A slow card divides its launches among draws, chains and strips of columns.
TEST_F(LinearOnSimulatedGpu, ASlowCardMakesShorterLaunchesAndTheSameDraws) {
  for (const LinearCase& design :
       {LinearCase{Family::lasso, 30, 6, 3}, {Family::lasso, 12, 40, 35}}) {
    const ModelRequest request = simulate(design, 1);
    const Settings settings = {.chains = 5, .warmup = 4, .draws = 8};
    SimulationOptions slow;
    slow.card.flops = 2e5;
    const auto fast_gpu = simulated_gpu();
    const auto slow_gpu = simulated_gpu(slow);
    const Result whole = sample(request, settings, fast_gpu);
    const Result divided = sample(request, settings, slow_gpu);
    EXPECT_GT(slow_gpu->traffic().launches, fast_gpu->traffic().launches);
    for (int i = 0; i < whole.draws.dim(); ++i)
      EXPECT_NEAR(divided.marginals[i].mean, whole.marginals[i].mean, 1e-6 * whole.marginals[i].sd);
  }
}

TEST_F(LinearOnSimulatedGpu, AutoTakesItOnlyForWorkThatItCanDo) {
  const GpuSource gpus = {simulated_card, [](DeviceChoice /*device*/) { return simulated_gpu(); }};
  const auto takes_gpu = [&](const LinearCase& design, const Settings& settings) {
    const auto setup = set_up(simulate(design, 1));
    return choose_processor(setup, settings, DeviceChoice::automatic, pool, gpus).gpu != nullptr;
  };
  EXPECT_FALSE(takes_gpu({Family::weak, 200, 100}, {.ess = 1e6}));
  EXPECT_TRUE(takes_gpu({Family::weak, 200, 100}, {.sampler = Sampler::nuts, .ess = 1e6}));
  EXPECT_FALSE(takes_gpu({Family::lasso, 200, 100, 50}, {}));
  EXPECT_TRUE(takes_gpu({Family::lasso, 200, 100, 50}, {.ess = 1e6}));
  EXPECT_FALSE(takes_gpu({Family::lasso, 400, 400, 390}, {.ess = 1e4}));
  EXPECT_TRUE(takes_gpu({Family::lasso, 400, 4000, 3990}, {}));
}

// The host posing as another device, with a wrong entry in its product number `faulty`.
class FaultyDevice final : public Device {
 public:
  explicit FaultyDevice(int faulty) : faulty_(faulty) {}

  std::string_view name() const override { return "faulty"; }
  bool is_host() const override { return false; }
  void* allocate(std::size_t bytes) override { return host_.allocate(bytes); }
  void release(void* memory, std::size_t bytes) override { host_.release(memory, bytes); }
  void copy(Direction direction, const Transfer& what) override { host_.copy(direction, what); }
  void clear(void* memory, std::size_t bytes) override { host_.clear(memory, bytes); }
  void sort(const double* values, i64 count, double* sorted, u32* origins) override {
    host_.sort(values, count, sorted, origins);
  }
  void cumulate(const double* values, i64 count, double* sums) override {
    host_.cumulate(values, count, sums);
  }
  void share(int count, const std::function<void(int)>& task) override { host_.share(count, task); }
  void multiply(const Product& product, double* result) override {
    host_.multiply(product, result);
    if (products_++ == faulty_) result[product.rows + 2] += 0.01;
  }

 private:
  void launch(const Launch& launch) override {
    launch.on_host(launch.kernel.bytes, 0, launch.count);
  }

  Device& host_ = host_device();
  int faulty_;
  int products_ = 0;
};

TEST(LinearGpuCheck, FindsOneWrongEntryInAnyProduct) {
  linear::Matrix x(5, 9);
  Random(1, Purpose::simulation, 0, 0).fill_normal(x.all().values, 45);
  const auto try_products = [&](int faulty) {
    FaultyDevice device(faulty);
    const linear::Products products(x.all(), device, nullptr);
  };
  EXPECT_NO_THROW(try_products(-1));
  for (int faulty = 0; faulty < 3; ++faulty) EXPECT_THROW(try_products(faulty), DeviceError);
}

}  // namespace
}  // namespace tercet
