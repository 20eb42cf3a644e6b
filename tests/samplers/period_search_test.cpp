// The fast scan of a period search, against the grid that covers the whole range.
#include <map>

#include "host/app/run/set_up.hpp"
#include "host/inference/run.hpp"
#include "host/samplers/checkpointer.hpp"
#include "problems/built_in_model.hpp"
#include "tests/samplers/harness.hpp"
#include "tests/support/backends.hpp"

namespace tercet {
namespace {

struct LightCurve {
  int rows = 60;
  double amplitude = 0;  // Against a scatter of about 1.
  double top = 8;        // Of f. The span is 100.
  bool is_nightly = false;
  int harmonics = 1;
  std::vector<std::string> priors = {};

  tercet::Setup setup() const {
    Data data;
    Random random(rows, Purpose::resample, 0, 0);
    for (int k = 0; k < rows; ++k) {
      const auto noise = random.normal_pair();
      double t = 100 * random.uniform();
      if (is_nightly) t = std::floor(t) + 0.01 * noise.sine;
      const double error = 0.4 + random.uniform();
      data.columns["t"].push_back(t);
      data.columns["y"].push_back(9 + amplitude * std::sin(two_pi * 1.2345 * t) +
                                  std::hypot(error, 0.3) * noise.cosine);
      data.columns["y_err"].push_back(error);
    }
    ModelRequest request = {.model = "sinusoid", .priors = priors};
    request.harmonics = harmonics;
    if (top > 0) request.priors.push_back(fmt::format("f=uniform(0.01,{})", top));
    return set_up(request, data);
  }
};

Result search_periods(const Setup& setup, const RunControl& control = {}, int threads = 2,
                      DeviceChoice device = DeviceChoice::cpu, bool is_survey = false) {
  ThreadPool pool(threads);
  Settings settings = {.sampler = Sampler::grid};
  settings.is_survey = is_survey;
  return run_model(setup, settings, *make_backend(setup, device, pool), pool, {}, control).result;
}

Result search_whole_range(Setup setup, const RunControl& control = {}) {
  setup.target.series = nullptr;
  return search_periods(setup, control);
}

testing::AssertionResult is_same_posterior(const Result& fast, const Result& whole,
                                           double most_log_z_err) {
  Discrepancies found;
  if (!fast.method.starts_with("a periodogram")) found.add("it made no fast scan");
  found.compare("ln Z", fast.log_z, std::hypot(fast.log_z_err, whole.log_z_err), whole.log_z,
                most_log_z_err);
  for (std::size_t i = 0; i < whole.marginals.size(); ++i) {
    const Marginal& a = fast.marginals[i];
    const Marginal& b = whole.marginals[i];
    if (std::isnan(a.sd) || std::isnan(b.sd)) continue;  // Its tails are too heavy.
    // A survey's means are those of its fewer draws, which may all miss a light floor.
    const bool is_drawn = fast.draws.count() < whole.draws.count();
    const double error = is_drawn ? b.sd / std::sqrt(fast.draws.count()) : a.mcse;
    found.compare(fmt::format("mean {}", i), a.mean, std::hypot(error, b.mcse), b.mean,
                  0.03 * b.sd);
  }
  for (const Mode& mode : whole.modes) {
    if (mode.weight < 0.03) continue;
    const Mode same = std::ranges::min(fast.modes, {}, [&](const Mode& each) {
      return std::abs(each.center[0] - mode.center[0]);
    });
    found.compare(fmt::format("the weight at {}", mode.center[0]), same.weight,
                  std::hypot(same.weight_err, mode.weight_err), mode.weight, 0.02);
  }
  // The draws are made apart from the quadrature.
  for (int i = 0; i < fast.draws.dim(); ++i) {
    const auto count = static_cast<double>(fast.draws.count());
    const auto below = std::ranges::count_if(
        fast.draws.parameter(i), [&](double value) { return value < whole.marginals[i].q05; });
    found.compare(fmt::format("the share of {} in its low tail", i), below / count,
                  std::sqrt(0.05 * 0.95 * (1 / count + 1.0 / whole.draws.count())), 0.05, 0.01);
  }
  return found.verdict(fast);
}

TEST(PeriodSearch, IsExactAtAPeakAndItsAliases) {
  for (const LightCurve& curve : {LightCurve{.amplitude = 4, .is_nightly = true},
                                  {.rows = 400, .amplitude = 300, .top = 2},
                                  {.rows = 200, .amplitude = 3, .top = 2, .harmonics = 3}}) {
    const auto setup = curve.setup();
    EXPECT_TRUE(is_same_posterior(search_periods(setup), search_whole_range(setup), 1e-4))
        << curve.rows;
  }
}

TEST(PeriodSearch, IsRightWhereTheWholeRangeCounts) {
  for (const LightCurve& curve :
       {LightCurve{},
        {.rows = 61, .amplitude = 0.9, .is_nightly = true},
        {.rows = 62, .top = 0, .priors = {"f=loguniform(0.001,8)", "offset=9"}},
        {.rows = 500, .top = 1, .priors = {"jitter=loguniform(1e-12,10)"}},
        {.rows = 300, .amplitude = 0.3, .priors = {"jitter=0.3"}}}) {
    const auto setup = curve.setup();
    const Result whole = search_whole_range(setup);
    EXPECT_TRUE(is_same_posterior(search_periods(setup), whole, 2e-3)) << curve.rows;
    EXPECT_TRUE(
        is_same_posterior(search_periods(setup, {}, 2, DeviceChoice::cpu, true), whole, 0.02))
        << curve.rows;
  }
}

TEST(PeriodSearch, ReadsManyRowsOnlyAFewTimesAndAlikeOnAnyThreads) {
  const auto setup = LightCurve{.rows = 5000, .amplitude = 0.07}.setup();
  const Result one = search_periods(setup, {}, 1);
  const Result three = search_periods(setup, {}, 3);
  EXPECT_TRUE(is_ok(one));
  EXPECT_LT(one.likelihood_calls, 100U);
  EXPECT_EQ(one.log_z, three.log_z);
  EXPECT_TRUE(std::ranges::equal(one.draws.parameter(0), three.draws.parameter(0)));
}

// The grid over the whole range makes the checkpoints of earlier versions.
TEST(PeriodSearch, ResumesFromEachStageOfEitherGrid) {
  const auto setup = LightCurve{.rows = 300, .amplitude = 0.3, .priors = {"jitter=0.3"}}.setup();
  std::map<std::string, Record> fast_stages;
  std::map<std::string, Record> whole_stages;
  const auto keeping = [](std::map<std::string, Record>& kept, Record stages = {}) {
    return Checkpointer(std::move(stages), 0, [&](const Record& state) {
      if (!state.parts.empty()) kept.try_emplace(state.parts.back().name, state);
      return true;
    });
  };
  Checkpointer of_fast = keeping(fast_stages);
  Checkpointer of_whole = keeping(whole_stages);
  const Result fast = search_periods(setup, {{}, &of_fast});
  const Result whole = search_whole_range(setup, {{}, &of_whole});
  ASSERT_TRUE(fast_stages.contains("peaks") && whole_stages.contains("rejection"));
  for (const auto* stages : {&fast_stages, &whole_stages}) {
    for (const auto& [name, state] : *stages) {
      std::map<std::string, Record> unused;
      Checkpointer resumed = keeping(unused, state);
      const Result result = search_periods(setup, {{}, &resumed});
      EXPECT_TRUE(is_same_posterior(result, whole, 2e-3)) << name;
      if (stages == &whole_stages) continue;
      EXPECT_TRUE(std::ranges::equal(result.draws.parameter(0), fast.draws.parameter(0))) << name;
    }
  }
}

class PeriodSearchOnADevice : public OnEachBackend {};
TERCET_ON_EACH_BACKEND(PeriodSearchOnADevice);

TEST_P(PeriodSearchOnADevice, DrawsFromThePeaksAndTheFloor) {
  const auto setup = LightCurve{.amplitude = 0.9, .priors = {"jitter=0.3"}}.setup();
  EXPECT_TRUE(is_same_posterior(search_periods(setup, {}, 2, GetParam(), true),
                                search_whole_range(setup), 0.02));
}

}  // namespace
}  // namespace tercet
