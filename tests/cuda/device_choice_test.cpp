// Which device a run takes, and what happens when a GPU lets it down.
#include "host/inference/device_choice.hpp"

#include <gtest/gtest.h>

#include <thread>

#include "cuda/gpu_backend.hpp"
#include "cuda/simulated/simulated_gpu.hpp"
#include "host/app/run/execute.hpp"
#include "host/app/run/set_up.hpp"
#include "host/base/input_error.hpp"
#include "host/base/state_record.hpp"
#include "host/inference/gpu_check.hpp"
#include "host/inference/sample.hpp"
#include "kernels/hamiltonian/adaptation.hpp"
#include "kernels/hamiltonian/window.hpp"
#include "kernels/priors.hpp"
#include "kernels/reductions/ensemble_sums.hpp"
#include "kernels/reductions/running_sums.hpp"
#include "kernels/stepping/step.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

Card desktop_card() { return {"desktop", 8, 6, 28, 1536, std::size_t{12} << 30, 12.7e12 / 64}; }

Target regression(int rows, int columns) {
  Target target;
  for (int i = 0; i < columns; ++i) target.parameters.push_back({"beta", normal(0, 1)});
  target.operations = rows * (4.0 * columns + 60);
  target.longest_vector = rows;
  return target;
}

bool takes(const Card& card, const Target& target, const Settings& settings, int threads = 16) {
  const Workload work(target, settings, true);
  return work.may_repay_a_gpu(threads) && work.is_sooner_on(card, threads);
}

TEST(Workload, GoesByTheModelAndTheEss) {
  const Card large = simulated_card();
  const Settings usual = {.sampler = Sampler::nuts};
  EXPECT_FALSE(takes(large, regression(50, 3), usual));
  EXPECT_TRUE(takes(large, regression(50, 3), {.sampler = Sampler::nuts, .ess = 5e7}));
  EXPECT_TRUE(takes(large, regression(50'000, 100), usual));
  EXPECT_FALSE(takes(large, regression(50'000, 100), {.classic = true}));
}

TEST(Workload, GoesByTheCardsFloat64RateAndTheCores) {
  const Target target = regression(50'000, 100);
  EXPECT_FALSE(takes(desktop_card(), target, {}));
  EXPECT_TRUE(takes(desktop_card(), target, {}, 1));
}

TEST(Workload, LeavesALongSerialLoopOnTheCpu) {
  Target recursion = regression(50'000, 4);
  recursion.longest_vector = 0;
  EXPECT_FALSE(takes(simulated_card(), recursion, {.sampler = Sampler::nuts}));
}

// It asks for enough to want a GPU, and is then stopped by its limit on calls.
class AutomaticDevice : public testing::Test {
 protected:
  tercet::Run run(const GpuSource& gpus, DeviceChoice device = DeviceChoice::automatic) {
    RunRequest request = {{"lcdm"}, {.sampler = Sampler::hmc, .ess = 1e8}, 1, device};
    request.settings.max_calls = 500'000;
    request.settings.chains = 256;
    ThreadPool pool(1);
    return execute(request, set_up(request.model), pool, {.state = &state_, .gpus = gpus});
  }

  static GpuSource source_of(const SimulationOptions& options) {
    return {[] { return simulated_card(); }, [=](DeviceChoice) { return simulated_gpu(options); }};
  }

  void expect_fallback(const GpuSource& gpus, std::string_view cause) {
    const auto made = run(gpus);
    EXPECT_EQ(made.device, "cpu");
    EXPECT_NE(made.result.notes.back().find(cause), std::string::npos) << made.result.notes.back();
    EXPECT_NEAR(made.result.marginals[0].mean, sound_mean(), 6 * made.result.marginals[0].mcse);
  }

  static double sound_mean() {
    ThreadPool pool(1);
    return execute({{"lcdm"}, {}, 1}, set_up({"lcdm"}), pool, {}).result.marginals[0].mean;
  }

  Record state_;
};

TEST_F(AutomaticDevice, TakesASoundGpu) { EXPECT_EQ(run(source_of({})).device, "simulated"); }

TEST_F(AutomaticDevice, SaysNothingWhereThereIsNoGpu) {
  const auto made = run({[] { return std::nullopt; }});
  EXPECT_EQ(made.device, "cpu");
  for (const std::string& note : made.result.notes) EXPECT_EQ(note.find("CPU"), std::string::npos);
}

TEST_F(AutomaticDevice, LeavesABusyGpu) {
  expect_fallback({[]() -> Card { throw DeviceError("the GPU is busy"); }}, "the GPU is busy");
}

TEST_F(AutomaticDevice, LeavesAGpuThatDisagrees) {
  expect_fallback(source_of({.broken = simulated_kernels().at(typeid(AdaptPool)).handle}),
                  "disagree");
}

TEST_F(AutomaticDevice, GoesOnFromWhereTheGpuFilledUp) {
  SimulationOptions options;
  options.card.memory_bytes = 16 << 20;
  expect_fallback(source_of(options), "the GPU is full");
  EXPECT_EQ(state_.parts.size(), 2U);  // The search, and the chains.
}

TEST_F(AutomaticDevice, IsNotWhatANamedDeviceGets) {
  const GpuSource broken = source_of({.broken = simulated_kernels().at(typeid(AdaptPool)).handle});
  EXPECT_THROW(run(broken, DeviceChoice::cuda), InputError);
}

TEST(CheckBeforeARun, NoticesEachKernelThatDoesNothing) {
  const std::vector<std::type_index> types = {typeid(PlacePoints<Space::unit>),
                                              typeid(PlacePoints<Space::natural>),
                                              typeid(PlacePoints<Space::unconstrained>),
                                              typeid(PlacePoints<Space::collapsed>),
                                              typeid(AddShards),
                                              typeid(FinishAnswers),
                                              typeid(FoldChunks<TallySums>),
                                              typeid(RecordWindow),
                                              typeid(AdaptPool),
                                              typeid(CopyRows),
                                              typeid(CenterChains),
                                              typeid(FoldChunks<WindowSquares>),
                                              typeid(FoldChunks<WindowOffsets>),
                                              typeid(FoldChunks<WindowJumps>),
                                              typeid(FoldChunks<AcceptedMoves>),
                                              typeid(MoveRungs),
                                              typeid(AddToRunningSums),
                                              typeid(ThinDraws),
                                              typeid(FoldChunks<GroupScatter>)};
  for (const std::type_index type : types) {
    EXPECT_THROW(
        require_true_kernels(simulated_gpu({.broken = simulated_kernels().at(type).handle})),
        DeviceError)
        << type.name();
  }
}

// A flat likelihood, whose first call takes a while to compile.
class SlowToCompile final : public GpuModel {
 public:
  explicit SlowToCompile(Gpu& gpu) : gpu_(gpu) {}

  double operations() const override { return 1; }
  double compile_seconds() const override { return seconds_; }

  void prepare(Need /*need*/, const ModelCall& /*call*/) override {
    const Stopwatch clock;
    if (seconds_ == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1500));
    seconds_ += clock.seconds();
  }

  void evaluate(Need /*need*/, const ModelCall& call) override {
    gpu_.clear(call.parts, sizeof(double) * call.points * (1 + call.extras));
  }

 private:
  Gpu& gpu_;
  double seconds_ = 0;
};

TEST(Limits, LeaveOutTheTimeToCompile) {
  const Target target = {{{"x", normal(0, 1)}}};
  const auto gpu = simulated_gpu();
  const auto backend = make_gpu_backend(gpu, std::make_unique<SlowToCompile>(*gpu),
                                        {std::span(&target.parameters[0].prior, 1)});
  const Settings settings = {.max_seconds = 1.4};
  ThreadPool pool(1);
  RunContext context(target, settings, *backend, pool);
  context.starting_points(Space::natural, 1);
  EXPECT_GT(backend->compile_seconds(), settings.max_seconds);
  EXPECT_FALSE(context.limit_reached());
}

}  // namespace
}  // namespace tercet
