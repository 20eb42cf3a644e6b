// Models' headers on the simulated device and on a card.
#include "host/app/run/execute.hpp"
#include "host/app/run/set_up.hpp"
#include "host/base/evaluations.hpp"
#include "host/inference/gpu_check.hpp"
#include "host/models/agreement.hpp"
#include "host/models/header/setup.hpp"
#include "host/models/model.hpp"
#include "kernels/stepping/program_call.hpp"
#include "kernels/stepping/step.hpp"
#include "problems/built_in_model.hpp"
#include "tests/models/headers.hpp"
#include "tests/samplers/harness.hpp"
#include "tests/support/backends.hpp"

namespace tercet {
namespace {

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(TERCET_SOURCE_DIR "/examples")) {
    if (file.path().extension() == ".hpp") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

// Data that suit every example. X and precision have `columns` columns.
nlohmann::json example_data(int rows, int columns = 6) {
  nlohmann::json data = {{"J", rows}, {"sigma1", 1}};
  for (int k = 0; k < rows; ++k) {
    for (const char* name :
         {"x", "y_err", "sigma", "kid_score", "mom_iq", "z", "mu_err", "t", "rv", "rv_err"})
      data[name].push_back(1 + std::sin(1.0 * k * k) / 2);
    data["mu"].push_back(44);
    data["y"].push_back(k % 3 == 0);
    data["tel"].push_back(k % 2);
    for (int j = 0; j < columns; ++j) data["X"][k].push_back(std::cos(k * j));
  }
  for (int i = 0; i < columns; ++i) {
    for (int j = 0; j < columns; ++j)
      data["precision"][i].push_back(std::pow(0.5, std::abs(i - j)));
  }
  return data;
}

void expect_all_near(std::span<const double> found, std::span<const double> trusted) {
  ASSERT_EQ(found.size(), trusted.size());
  for (std::size_t k = 0; k < found.size(); ++k)
    ASSERT_NEAR(found[k], trusted[k], 1e-8 * (1 + std::abs(trusted[k]))) << k;
}

Evaluations answers_at_prior_draws(const Target& target, Space space, int count, Backend& backend) {
  Evaluations at(target, space, count);
  for (int k = 0; k < count; ++k) at.draw_from_prior(target, k, Random(1, Purpose::start, k, 0));
  at.run_on(backend);
  return at;
}

void expect_recorded_outputs(const Target& target, Backend& backend) {
  constexpr int draws = 50;
  const int count = static_cast<int>(target.outputs.size());
  std::vector<double> parameters(target.dim() * draws);
  std::vector<double> recorded(count * draws);
  for (int draw = 0; draw < draws; ++draw) {
    Random random(1, Purpose::start, draw, 0);
    std::vector<double> point(target.dim());
    std::vector<double> outputs(count);
    for (int i = 0; i < target.dim(); ++i) {
      point[i] = value_at(target.parameters[i].prior, Space::unit, random.uniform());
      parameters[i * draws + draw] = point[i];
    }
    target.record(point, outputs.data());
    for (int k = 0; k < count; ++k) recorded[k * draws + draw] = outputs[k];
  }
  const Buffer<double> lent(backend.device(), parameters);
  Buffer<double> filled(backend.device(), count * draws);
  ASSERT_TRUE(backend.fill_outputs({draws, lent.data(), filled.data()}));
  expect_all_near(filled.download(), recorded);
}

// The draws of a short job of HMC from `starts`, and then its number of calls.
std::vector<double> hmc_draws(const Target& target, const Evaluations& starts, Backend& backend) {
  const int dim = target.dim();
  std::vector<double> states;
  for (int chain = 0; chain < starts.count; ++chain) {
    states.insert(states.end(), starts.point(chain), starts.point(chain + 1));
    states.insert(states.end(), starts.extras_of(chain), starts.extras_of(chain + 1));
    states.push_back(starts.log_density(chain));
  }
  std::vector<Prior> priors;
  priors.reserve(dim);
  for (const Parameter& parameter : target.parameters) priors.push_back(parameter.prior);
  Device& device = backend.device();
  Buffer<double> lent_states(device, states);
  const Buffer<Prior> lent_priors(device, priors);
  const Buffer<double> factor(device, std::vector(dim, 1.0));
  // The steps are short, so that trajectories stay close whatever the rounding.
  const Buffer<double> step_and_length(device, std::vector{1e-4, 4e-4});
  Buffer<ChainTally> tallies(device, starts.count);
  HmcJob job = {};
  job.workers = starts.count;
  job.dim = dim;
  job.priors = lent_priors.data();
  job.iterations = 2;
  job.max_depth = 3;
  job.states = lent_states.data();
  job.step_sizes = step_and_length.data();
  job.length = step_and_length.data() + 1;
  job.factors = factor.data();
  job.tallies = tallies.data();
  Buffer<double> draws(device, i64{dim} * job.workers * job.iterations);
  job.sink = {draws.data(), job.iterations, i64{job.workers} * job.iterations};
  const u64 calls = backend.run(job);
  std::vector<double> figures = draws.download();
  figures.push_back(static_cast<double>(calls));
  return figures;
}

struct HeaderSetup : Setup {
  std::shared_ptr<UserModel> user_model;
};

class GpuHeaders : public Headers {
 protected:
  HeaderSetup load(const std::string& header, const nlohmann::json& data,
                   const std::vector<std::string>& priors = {}) const {
    write("data.json", data.dump());
    const ModelRequest request = {
        .model = folder / header, .data_file = folder / "data.json", .priors = priors};
    table::Reading reading;
    const auto model = load_header(request, reading);
    return {set_up(request, model), model};
  }

  std::unique_ptr<Backend> on_cpu(const HeaderSetup& setup) {
    return setup.model->cpu_backend(setup, pool);  // It checks the gradient.
  }

  std::shared_ptr<Gpu> watched_gpu() { return simulated_gpu({.launched = &launched}); }

  static bool may_fuse(const HeaderSetup& setup) {
    return setup.user_model->gpu_program(setup.priors()).has(GpuKernel::fused_hmc);
  }

  // Of every kernel that the model has.
  void expect_agreement(const HeaderSetup& setup, const std::shared_ptr<Gpu>& gpu) {
    const auto cpu = on_cpu(setup);
    const auto backend = setup.model->gpu_backend(setup, gpu);
    EXPECT_NO_THROW(require_agreement(setup.target, *backend, *cpu));
    expect_recorded_outputs(setup.target, *backend);
    // With so few points, a product is a reduction.
    expect_all_near(answers_at_prior_draws(setup.target, Space::unconstrained, 3, *backend).extras,
                    answers_at_prior_draws(setup.target, Space::unconstrained, 3, *cpu).extras);
    if (!may_fuse(setup)) return;
    const Evaluations starts = answers_at_prior_draws(setup.target, Space::unconstrained,
                                                      gpu->card().threads_to_fill() / 8, *cpu);
    expect_all_near(hmc_draws(setup.target, starts, *backend),
                    hmc_draws(setup.target, starts, *cpu));
    EXPECT_FALSE(launched.contains(typeid(Step<HmcJob>)));
  }

  // Eight schools has a parameter for each row.
  std::vector<HeaderSetup> example_setups(const std::string& name) const {
    const std::string header = "examples/" + name + ".hpp";
    if (name == "eight_schools") return {load(header, example_data(8))};
    return {load(header, example_data(300)), load(header, example_data(8))};
  }

  // Two products in one likelihood, and a fixed parameter before their runs.
  HeaderSetup with_products() const {
    write_model("m.hpp", R"(Matrix x = m.matrix("X");
      Real level = m.parameter("level", Fixed(0.5));
      auto z = m.parameters("z", x.columns(), Normal(0, 1));
      auto beta = m.parameters("beta", x.columns(), Normal(0, 0.2));
      m.add(-0.5 * quadratic_form(m.matrix("precision"), z) + z[0] * beta[1]);
      m.observe(m.column("y"), BernoulliLogit(level + z[1] * (x * beta)));)");
    return load("m.hpp", example_data(150, 130));
  }

  std::string refusal(const std::string& body, const std::string& before = "") {
    write_model("m.hpp", body, before);
    const auto setup = load("m.hpp", {{"n", 1000}});
    try {
      answers_at_prior_draws(setup.target, Space::unit, 1,
                             *setup.model->gpu_backend(setup, simulated_gpu()));
    } catch (const DeviceError& error) {
      return error.what();
    }
    return {};
  }

  ThreadPool pool{1};
  std::set<std::type_index> launched;
};

class EveryExample : public GpuHeaders, public testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(, EveryExample, testing::ValuesIn(example_names()),
                         [](const auto& each) { return each.param; });

TEST_P(EveryExample, RunsInLanesAndOnTheSimulatedGpuAndCompilesForACard) {
  for (const auto& setup : example_setups(GetParam())) {
    EXPECT_EQ(setup.user_model->fitness(), Fitness::lanes);
    expect_agreement(setup, watched_gpu());
    if (!find_cards().compiled) continue;
    const GpuProgram program = setup.user_model->gpu_program(setup.priors());
    for (const GpuKernel kernel : all_gpu_kernels) {
      if (!program.has(kernel)) continue;
      const GpuCode compiled = program.compiler().for_card(program.source(kernel), 90);
      EXPECT_TRUE(compiled.code.starts_with("\177ELF"));
    }
  }
}

TEST_F(GpuHeaders, FusedHmcOnEightSchoolsUsesNoLocalMemory) {
  if (!find_cards().compiled) GTEST_SKIP() << "this build has no NVRTC";
  const auto setup = load("examples/eight_schools.hpp", example_data(8));
  ASSERT_TRUE(may_fuse(setup));
  const GpuProgram program = setup.user_model->gpu_program(setup.priors());
  const std::string log = program.compiler().for_card(program.source(GpuKernel::fused_hmc), 90).log;
  EXPECT_TRUE(contains(log, " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"));
  EXPECT_FALSE(contains(log, "cumulative stack"));
}

TEST_F(GpuHeaders, DataSetsShareKernelsAndOnlyWideJobsAreFused) {
  const auto first = load("examples/line.hpp", example_data(20), {"intercept=1"});
  const double for_cpu = first.user_model->compile_seconds();
  const auto backend = first.model->gpu_backend(first, watched_gpu());
  hmc_draws(first.target, answers_at_prior_draws(first.target, Space::unconstrained, 64, *backend),
            *backend);
  EXPECT_TRUE(launched.contains(typeid(Step<HmcJob>)));
  EXPECT_GT(backend->compile_seconds(), 0);
  EXPECT_NEAR(first.user_model->compile_seconds(), for_cpu + backend->compile_seconds(), 1e-9);

  launched.clear();
  ASSERT_TRUE(may_fuse(first));
  expect_agreement(first, watched_gpu());
  const auto second = load("examples/line.hpp", example_data(25), {"intercept=1"});
  expect_agreement(second, watched_gpu());
  EXPECT_EQ(second.user_model->compile_seconds(), 0);
}

TEST_F(GpuHeaders, LargeProductsAreComputedForAllPointsAtOnce) {
  const auto setup = with_products();
  EXPECT_EQ(setup.user_model->declaration().products.size(), 2U);
  expect_agreement(setup, watched_gpu());
  EXPECT_TRUE(launched.contains(typeid(AddProductSlopes)));
}

// Its globals have names that Tercet's own headers use too.
TEST_F(GpuHeaders, AModelThatBranchesRunsThere) {
  write_model(
      "m.hpp", R"(auto x = m.parameters("x", m.integer("J"), Normal(0, 1));
    for (int i = 0; i < x.size(); ++i) {
      if (x[i] > 0) m.add(spend(x[i]) * cost * Layout::scale * Shape);
    })",
      "constexpr double cost = 2, Shape = 1; struct Layout { static constexpr int scale = 1; "
      "}; auto spend(auto x) { return -x * x * exp(-x); }\n");
  const auto setup = load("m.hpp", {{"J", 7}});
  EXPECT_EQ(setup.user_model->fitness(), Fitness::one_point);
  expect_agreement(setup, simulated_gpu());
}

TEST_F(GpuHeaders, WhatNoThreadCouldRunIsRefused) {
  EXPECT_TRUE(contains(refusal(R"(Real a = m.parameter("a", Normal(0, 1));
    for (int k = 0; k < 5000 * m.integer("n"); ++k) a = sin(cos(a));
    m.add(a);)"),
                       "too long for one launch"));
  EXPECT_TRUE(contains(refusal(R"(auto cells = m.array(100 * m.integer("n"));
    m.add(cells[0] - square(m.parameter("a", Normal(0, 1))));)"),
                       "for each GPU thread"));
  EXPECT_TRUE(
      contains(refusal(R"(m.add(outside(m.parameter("a", Normal(0, 1))) * m.integer("n"));)",
                       "double outside(double x) { return -x * x; }\n"),
               "outside library"));
}

class HeadersOnAGpu : public GpuHeaders, public testing::WithParamInterface<DeviceChoice> {
 protected:
  void SetUp() override {
    GpuHeaders::SetUp();
    if (GetParam() == DeviceChoice::cuda) require_card();
  }

  Result run(const HeaderSetup& setup, const Settings& settings, DeviceChoice device) {
    RunRequest request;
    request.model = setup.request;
    request.settings = settings;
    request.seed = 1;
    request.device = device;
    return execute(request, setup, pool, {}).result;
  }
};

INSTANTIATE_TEST_SUITE_P(, HeadersOnAGpu,
                         testing::Values(DeviceChoice::cuda, DeviceChoice::simulated),
                         backend_name);

TEST_P(HeadersOnAGpu, AWholeRunAgreesWithTheCpu) {
  const auto setup = load("examples/logistic.hpp", example_data(40));
  const Marginal precise =
      run(setup, {.sampler = Sampler::nuts, .ess = 1e6}, DeviceChoice::cpu).marginals[0];
  for (const Sampler sampler : {Sampler::nuts, Sampler::hmc}) {
    EXPECT_TRUE(is_ok_and_matches(run(setup, {.sampler = sampler, .ess = 1e4}, GetParam()),
                                  {.moments = {{0, precise.mean, precise.sd}}}));
  }
}

TEST_P(HeadersOnAGpu, ALongRunOfHmcIsFusedAndExact) {
  write_model("m.hpp", R"(Real mu = m.parameter("mu", Normal(0, 1));
    m.observe(m.number("y"), Normal(m.parameter("theta", Normal(mu, 1)), 1));)");
  const auto setup = load("m.hpp", {{"y", 3}});
  const double sd = std::sqrt(2.0 / 3);
  EXPECT_TRUE(is_ok_and_matches(run(setup, {.sampler = Sampler::hmc, .ess = 2e6}, GetParam()),
                                {.moments = {{0, 1, sd}, {1, 2, sd}}}));
  std::string names;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "cache"))
    names += entry.path().filename();
  EXPECT_TRUE(contains(names, "-fused"));
}

// The tests above do the same on the simulated device.
class HeadersOnACard : public HeadersOnAGpu {};

INSTANTIATE_TEST_SUITE_P(, HeadersOnACard, testing::Values(DeviceChoice::cuda), backend_name);

TEST_P(HeadersOnACard, EveryKernelAgreesWithTheCpu) {
  const std::shared_ptr<Gpu> gpu = open_gpu(GetParam());
  for (const std::string& name : example_names()) {
    SCOPED_TRACE(name);
    for (const auto& setup : example_setups(name)) expect_agreement(setup, gpu);
  }
  expect_agreement(with_products(), gpu);
}

}  // namespace
}  // namespace tercet
