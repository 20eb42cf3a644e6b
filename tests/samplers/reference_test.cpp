// Every sampler on the reference problems, on every backend, against tests/data/exact.json.
#include <fstream>

#include "host/app/measure/comparison.hpp"
#include "host/app/run/summary.hpp"
#include "host/cpu/built_in.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/stats/chains.hpp"

#include "host/app/run/set_up.hpp"
#include "host/inference/sample.hpp"
#include "host/samplers/grid/run.hpp"
#include "problems/built_in_model.hpp"
#include "tests/samplers/harness.hpp"
#include "tests/support/backends.hpp"

namespace tercet {
namespace {

Json exact_json(const std::string& model) {
  return Json::parse(std::ifstream(TERCET_SOURCE_DIR "/tests/data/exact.json")).at(model);
}

Exact exact_answer(const std::string& model) {
  const Json json = exact_json(model);
  Exact exact = {json.at("log_z")};
  for (const Json& parameter : json.at("parameters")) {
    exact.moments.push_back(
        {static_cast<int>(exact.moments.size()), parameter.at("mean"), parameter.at("sd")});
  }
  return exact;
}

Result sample_on(DeviceChoice device, const ModelRequest& request, const Settings& settings,
                 int threads = 2) {
  const Setup setup = set_up(request);
  ThreadPool pool(threads);
  const auto backend = make_backend(setup, device, pool);
  // As in a real run of so cheap a model.
  const auto on_host = make_backend(setup, DeviceChoice::cpu, pool);
  RunContext context(setup.target, settings, *backend, pool, {}, {.host_backend = on_host.get()});
  return sample(context);
}

// The weight with f within 0.02 of an alias.
double weight_near(const Draws& draws, double alias) {
  const PointCloud cloud = draws.cloud();
  std::vector<int> near(cloud.size());
  std::ranges::transform(draws.parameter(0), near.begin(),
                         [&](double f) { return std::abs(f - alias) < 0.02; });
  return shares_by_label(cloud, {{host_device(), near}, 2})[1];
}

class Reference : public OnEachBackend {
 protected:
  static Result run(const ModelRequest& request, const Settings& settings) {
    return sample_on(GetParam(), request, settings);
  }
};

TERCET_ON_EACH_BACKEND(Reference);

TEST_P(Reference, TheGridIsExact) {
  for (const std::string& model : models_or_all({})) {
    const Result grid = run({model}, {.sampler = Sampler::grid});
    const Exact exact = exact_answer(model);
    EXPECT_TRUE(is_ok_and_matches(grid, exact));
    EXPECT_NEAR(grid.log_z, exact.log_z, 1e-4);
    for (const auto& [i, mean, sd] : exact.moments) {
      EXPECT_NEAR(grid.marginals[i].mean, mean, 1e-4 * sd) << model;
      EXPECT_NEAR(grid.marginals[i].sd, sd, 1e-4 * sd) << model;
    }
  }
}

TEST_P(Reference, TheGridWeighsTheAliases) {
  const Result grid = run({"sinusoid"}, {.sampler = Sampler::grid});
  const Json aliases = exact_json("sinusoid").at("modes");
  for (const auto& alias : aliases.items()) {
    double weight = 0;
    for (const Mode& mode : grid.modes)
      weight += std::abs(mode.center[0] - std::stod(alias.key())) < 0.02 ? mode.weight : 0;
    EXPECT_NEAR(weight, alias.value().get<double>(), 1e-4) << alias.key();
  }
}

TEST_P(Reference, TheGridsDrawsFollowItsQuadrature) {
  for (const std::string& model : models_or_all({})) {
    const Result grid = run({model}, {.sampler = Sampler::grid, .ess = 400'000});
    Result of_draws;
    Exact exact;
    for (int i = 0; i < grid.draws.dim(); ++i) {
      of_draws.marginals.push_back(summarize_chains(grid.draws.parameter(i), 1));
      exact.moments.push_back({i, grid.marginals[i].mean, grid.marginals[i].sd});
    }
    EXPECT_TRUE(matches(of_draws, exact)) << model;
  }
}

TEST_P(Reference, EverySamplerMatchesTheSupernovaPosteriors) {
  for (const std::string model : {"lcdm", "wcdm"}) {
    Exact exact = exact_answer(model);
    exact.most_relative_mcse = 0.004;
    for (const Sampler sampler :
         {Sampler::nuts, Sampler::hmc, Sampler::ensemble, Sampler::nested}) {
      const Result result = run({model}, {.sampler = sampler, .ess = 100'000});
      EXPECT_GE(Worst(result.marginals).ess_bulk.value, 100'000);
      EXPECT_TRUE(is_ok_and_matches(result, exact)) << model;
    }
  }
}

TEST_P(Reference, ClassicSamplersMatchLcdm) {
  Exact exact = exact_answer("lcdm");
  exact.most_relative_mcse = 0.04;
  exact.most_log_z_err = 0.08;
  for (const Sampler sampler : {Sampler::nuts, Sampler::ensemble, Sampler::nested}) {
    EXPECT_TRUE(is_ok_and_matches(run({"lcdm"}, {.sampler = sampler, .classic = true}), exact));
  }
}

TEST_P(Reference, SamplersAgreeWithTheGridUnderOtherPriors) {
  const ModelRequest request = {
      .model = "wcdm",
      .priors = {"Om=lognormal(-1.2,0.3)", "w=truncnormal(-1,0.5,-inf,-0.9)",
                 "H0=loguniform(60,80)"}};
  const Result grid = run(request, {.sampler = Sampler::grid});
  Exact exact = {grid.log_z};
  for (int i = 0; i < 3; ++i)
    exact.moments.push_back({i, grid.marginals[i].mean, grid.marginals[i].sd});
  for (const Sampler sampler : {Sampler::nuts, Sampler::hmc, Sampler::ensemble, Sampler::nested}) {
    EXPECT_TRUE(is_ok_and_matches(run(request, {.sampler = sampler}), exact));
  }
}

TEST_P(Reference, DefaultSamplersWeighTheAliases) {
  const Json aliases = exact_json("sinusoid").at("modes");
  for (const Settings& settings : {Settings{.sampler = Sampler::nested},
                                   {.sampler = Sampler::ensemble},
                                   {.ess = 2000, .tempering = true}}) {
    const Result result = run({"sinusoid"}, settings);
    EXPECT_TRUE(is_ok_and_matches(result, exact_answer("sinusoid")));
    ASSERT_GE(result.modes.size(), 3U);
    int k = 0;
    for (const char* alias : {"0.62", "1.62", "0.38"}) {
      const Mode& mode = result.modes[k++];
      EXPECT_NEAR(mode.center[0], std::stod(alias), 0.02);
      EXPECT_NEAR(mode.weight, aliases.at(alias).get<double>(), allowed_errors * mode.weight_err);
      EXPECT_LT(allowed_errors * mode.weight_err, 0.02);
    }
  }
}

TEST_P(Reference, ClassicChainsFailOnTheAliasesAndSaySo) {
  if (GetParam() == DeviceChoice::simulated) GTEST_SKIP() << "ten such runs take minutes there";
  constexpr int seeds = 5;
  double on_alias = 0;
  for (u64 seed = 1; seed <= seeds; ++seed) {
    const Result nuts =
        run({"sinusoid"}, {.sampler = Sampler::nuts, .classic = true, .seed = seed});
    EXPECT_GT(Worst(nuts.marginals).rhat.value, 1.5);
    EXPECT_FALSE(is_ok(nuts));
    const Result stretch =
        run({"sinusoid"}, {.sampler = Sampler::ensemble, .classic = true, .seed = seed});
    on_alias += weight_near(stretch.draws, 1.62) / seeds;
    EXPECT_FALSE(is_ok(stretch));
  }
  EXPECT_GT(on_alias, 3 * 0.09);
}

TEST_P(Reference, TheHarmonicMeanIsFarOffEvenFromExactDraws) {
  const auto setup = set_up({"sinusoid"});
  ThreadPool pool(2);
  const auto backend = make_backend(setup, GetParam(), pool);
  const Settings settings;
  RunContext context(setup.target, settings, *backend, pool);
  Result grid = run_grid(context);
  grid.draws = std::move(grid.draws).moved_to(host_device());
  EXPECT_GT(std::abs(harmonic_mean_log_z(context, grid.draws) - grid.log_z), 1);
}

TEST_P(Reference, ChainsThatCannotConvergeStopEarly) {
  const Result result = run({"sinusoid"}, {.sampler = Sampler::nuts});
  ASSERT_FALSE(result.findings.empty());
  EXPECT_NE(wording_of(result.findings.back()).reason.find("stopped early"), std::string::npos);
  EXPECT_LT(result.draws.length(), 2000);
}

TEST_P(Reference, ASeedGivesTheSameDrawsAtAnyThreadCount) {
  const std::vector<Settings> plans = {{.sampler = Sampler::nuts},
                                       {.sampler = Sampler::nuts, .classic = true},
                                       {.sampler = Sampler::ensemble},
                                       {.sampler = Sampler::ensemble, .classic = true},
                                       {.sampler = Sampler::nested},
                                       {.sampler = Sampler::nested, .classic = true},
                                       {.sampler = Sampler::grid},
                                       {.ess = 1000, .tempering = true},
                                       {.sampler = Sampler::hmc, .chains = 70, .draws = 50}};
  for (const std::string model : {"wcdm", "sinusoid"}) {
    // Chains that never converge take minutes there.
    if (model == "sinusoid" && GetParam() == DeviceChoice::simulated) continue;
    for (const Settings& settings : plans) {
      const Result one = sample_on(GetParam(), {model}, settings, 1);
      // A GPU leaves little to the threads.
      for (const int threads :
           GetParam() == DeviceChoice::cpu ? std::vector{2, 7} : std::vector{7}) {
        const Result many = sample_on(GetParam(), {model}, settings, threads);
        for (int i = 0; i < one.draws.dim(); ++i) {
          EXPECT_TRUE(std::ranges::equal(one.draws.parameter(i), many.draws.parameter(i)))
              << model << ": " << one.method;
        }
        EXPECT_TRUE(std::ranges::equal(one.draws.weights(), many.draws.weights()));
        EXPECT_EQ(one.likelihood_calls, many.likelihood_calls);
      }
    }
  }
}

// Samples the likelihood to the power 0.95, which widens the posterior by 2.6%.
class BiasedFunction final : public BatchFunction {
 public:
  explicit BiasedFunction(std::unique_ptr<BatchFunction> sound) : sound_(std::move(sound)) {}
  int lanes() const override { return sound_->lanes(); }
  int extra_count(Space space, int dim) const override { return sound_->extra_count(space, dim); }
  void evaluate(Space space, const PointBatch& batch) const override {
    sound_->evaluate(space, batch);
    for (int k = 0; k < batch.count; ++k) batch.answers[k] *= 0.95;
  }

 private:
  std::unique_ptr<BatchFunction> sound_;
};

TEST(Harness, RejectsABiasedSampler) {
  const auto setup = set_up({"lcdm"});
  ThreadPool pool(2);
  const auto backend = make_cpu_backend(std::make_unique<BiasedFunction>(make_batch_function(
                                            prepare(setup), setup.priors(), Arithmetic::simd)),
                                        pool);
  const Settings settings = {.sampler = Sampler::ensemble, .ess = 100'000};
  RunContext context(setup.target, settings, *backend, pool);
  const Result result = sample(context);
  EXPECT_TRUE(is_ok(result));
  EXPECT_FALSE(matches(result, exact_answer("lcdm")));
}

}  // namespace
}  // namespace tercet
