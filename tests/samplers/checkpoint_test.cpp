// The samplers' named state, without files.
#include <map>

#include "host/app/run/set_up.hpp"
#include "host/base/input_error.hpp"
#include "host/inference/run.hpp"
#include "host/samplers/checkpointer.hpp"
#include "problems/built_in_model.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

struct Plan {
  std::string name;
  Settings settings;
  std::function<Result(const Settings&, const RunControl&)> sample;

  // Tells `seen` of the state at every safe point.
  Result run_from(
      Record stages, const Settings& chosen,
      const std::function<void(const Record&)>& seen = [](const Record&) {}) const {
    Checkpointer checkpointer(std::move(stages), 0, [&](const Record& state) {
      seen(state);
      return true;
    });
    if (!chosen.max_calls) checkpointer.pace_launches();
    return sample(chosen, {{}, &checkpointer, true});
  }
};

std::ostream& operator<<(std::ostream& out, const Plan& plan) { return out << plan.name; }

auto built_in(const std::string& model) {
  return [model](const Settings& settings, const RunControl& control) {
    const Setup setup = set_up({model});
    ThreadPool pool(2);
    return run_model(setup, settings, *make_backend(setup, DeviceChoice::cpu, pool), pool, {},
                     control)
        .result;
  };
}

auto function(const FunctionPosterior& posterior) {
  return [posterior](const Settings& settings, const RunControl& control) {
    return posterior.sample(settings, control);
  };
}

std::vector<Plan> plans() {
  // Nested sampling cannot reach so far into the prior's tail, so another method takes over.
  const FunctionPosterior tension = {{normal(0, 1)}, normal_density({9}, {0.3})};
  return {{"Nuts", {.sampler = Sampler::nuts, .ess = 2000}, built_in("wcdm")},
          {"CurvedNuts", {.ess = 2000, .metric = MetricKind::curved}, built_in("wcdm")},
          {"ClassicNuts", {.classic = true, .warmup = 200, .draws = 300}, built_in("lcdm")},
          {"Hmc", {.sampler = Sampler::hmc, .ess = 2000}, built_in("lcdm")},
          {"Superchains", {.sampler = Sampler::hmc, .ess = 7e4, .chains = 640}, built_in("lcdm")},
          {"HmcOnTrial", {.ess = 5e4}, function({{flat(0, 1)}, normal_density({2}, {3})})},
          {"Ensemble", {.sampler = Sampler::ensemble, .ess = 1000}, built_in("lcdm")},
          {"Tempering", {.ess = 500, .tempering = true}, built_in("lcdm")},
          {"ClassicEnsemble",
           {.sampler = Sampler::ensemble, .classic = true, .warmup = 300, .draws = 600},
           built_in("lcdm")},
          {"Nested", {.ess = 4000, .live_points = 200}, built_in("sinusoid")},
          {"ClassicNested", {.classic = true, .live_points = 200}, built_in("lcdm")},
          {"Smc", {.sampler = Sampler::smc, .ess = 2000}, function(unequal_modes().posterior)},
          {"Grid", {.sampler = Sampler::grid}, built_in("wcdm")},
          {"NestedThenSmc", {.ess = 1000}, function(tension)}};
}

testing::AssertionResult is_same_run(const Result& one, const Result& other) {
  const auto figures = [](const Result& result) {
    std::string text = fmt::format("{}; {} + {} calls; ln Z {}; {} findings", result.method,
                                   result.likelihood_calls, result.check_calls, result.log_z,
                                   result.findings.size());
    for (const auto& [name, value] : result.statistics) text += fmt::format("; {} {}", name, value);
    return text;
  };
  if (figures(one) != figures(other))
    return testing::AssertionFailure() << figures(one) << "\nagainst " << figures(other);
  bool same =
      std::ranges::equal(one.draws.weights(), other.draws.weights()) &&
      one.deaths.log_like_birth == other.deaths.log_like_birth &&
      std::ranges::equal(one.draws.trait(trait_log_like), other.draws.trait(trait_log_like));
  for (int i = 0; i < one.draws.dim(); ++i)
    same &= std::ranges::equal(one.draws.parameter(i), other.draws.parameter(i));
  return same ? testing::AssertionSuccess() : testing::AssertionFailure() << "the draws differ";
}

// The stage that is under way, and its phase if it has any.
std::string place_of(const Record& stage) {
  const auto part = [](const Record& record, std::string_view name) {
    const auto found = std::ranges::find(record.parts, name, &Record::name);
    return found != record.parts.end() ? &*found : nullptr;
  };
  const Record* warmup = part(stage, "warmup");
  const Record* phase = part(warmup != nullptr ? *warmup : stage, "phase");
  return stage.name.substr(0, 9) + (phase != nullptr ? " " + phase->text : "");
}

class Resuming : public testing::TestWithParam<Plan> {};

INSTANTIATE_TEST_SUITE_P(Each, Resuming, testing::ValuesIn(plans()),
                         testing::PrintToStringParamName());

TEST_P(Resuming, GivesTheSameRunFromEveryStageAndPhase) {
  const Plan& plan = GetParam();
  // One of each place's checkpoints, picked by reservoir sampling.
  std::map<std::string, std::pair<int, Record>> picked;
  Random random(1, Purpose::resample, 0, 0);
  const Result whole = plan.run_from({}, plan.settings, [&](const Record& stages) {
    auto& [count, pick] = picked[place_of(stages.parts.back())];
    if (random.below(++count) == 0) pick = stages;
  });
  EXPECT_TRUE(is_same_run(whole, plan.sample(plan.settings, {.keeps_details = true})));
  ASSERT_GE(picked.size(), plan.settings.classic ? 1U : 2U);
  for (const auto& [place, pick] : picked)
    EXPECT_TRUE(is_same_run(whole, plan.run_from(pick.second, plan.settings))) << place;
}

TEST_P(Resuming, PastALimitGivesTheRunThatHadNone) {
  const Plan& plan = GetParam();
  const Result whole = plan.run_from({}, plan.settings);
  Record state;
  Settings limited = plan.settings;
  for (const double share : {0.05, 0.4}) {
    limited.max_calls = share * whole.likelihood_calls;
    try {
      plan.run_from(state, limited, [&](const Record& stages) { state = stages; });
    } catch (const InputError&) {
      ASSERT_EQ(plan.settings.sampler, Sampler::grid);  // It has no answer until it is complete.
    }
  }
  ASSERT_FALSE(state.parts.empty());
  EXPECT_TRUE(is_same_run(whole, plan.run_from(state, plan.settings)));
}

TEST(Extending, KeepsTheWorkAndReachesTheHigherTarget) {
  const HardCase hard = offset("", 0);
  for (const Sampler sampler : {Sampler::nuts, Sampler::ensemble, Sampler::nested, Sampler::grid}) {
    std::atomic<u64> calls = 0;
    const auto counted = [&](const double* x, double* gradient) {
      ++calls;
      return hard.posterior.log_like(x, gradient);
    };
    const Plan plan = {"", {}, function({hard.posterior.priors, counted})};
    Record state;
    const Result first = plan.run_from({}, {.sampler = sampler, .ess = 3000},
                                       [&](const Record& stages) { state = stages; });
    calls = 0;
    const Result extended = plan.run_from(state, {.sampler = sampler, .ess = 70000});
    EXPECT_TRUE(is_ok_and_matches(extended, hard.exact));
    EXPECT_GE(Worst(extended.marginals).ess_bulk.value, 70000);
    // The grid evaluates its nodes again.
    if (sampler == Sampler::grid) continue;
    const u64 sampled = extended.likelihood_calls - first.likelihood_calls;
    EXPECT_GE(calls, sampled) << name_of(sampler);
    EXPECT_LE(calls, sampled + extended.check_calls) << name_of(sampler);
  }
}

void for_each_column(Record& record, const std::function<void(Record&)>& use) {
  if (!record.integers.empty() || !record.reals.empty()) use(record);
  for (Record& part : record.parts) for_each_column(part, use);
}

TEST(StoredState, IsRefusedIfAnyFieldFallsShort) {
  const Plan plan = {"", {}, built_in("lcdm")};
  for (const Settings& settings :
       {Settings{.max_calls = 13000, .chains = 4}, Settings{.max_calls = 19000, .tempering = true},
        Settings{.max_calls = 13000, .live_points = 50}}) {
    Record state;
    plan.run_from({}, settings, [&](const Record& stages) { state = stages; });
    int columns = 0;
    for_each_column(state, [&](Record& column) {
      const Record whole = column;
      column.reals.empty() ? column.integers.pop_back() : column.reals.pop_back();
      EXPECT_THROW(plan.run_from(state, settings), InputError) << column.name;
      column.integers = whole.integers;
      column.reals = whole.reals;
      ++columns;
    });
    EXPECT_GT(columns, 20);
  }
}

TEST(Interrupting, StopsEverySamplerWithinABatch) {
  for (const Sampler sampler : {Sampler::nuts, Sampler::ensemble, Sampler::nested, Sampler::grid}) {
    std::atomic<int> calls = 0;
    std::atomic<bool> stop = false;
    const auto counted = [&, unit = normal_density({0, 0}, {1, 1})](const double* x,
                                                                    double* gradient) {
      if (++calls == 20000) stop = true;
      return unit(x, gradient);
    };
    const FunctionPosterior posterior = {box(2, -10, 10), counted};
    EXPECT_THROW(posterior.sample({.sampler = sampler}, {{&stop}}), Interrupted);
    EXPECT_LE(calls, 20000 + 64 * available_threads()) << name_of(sampler);
  }
}

}  // namespace
}  // namespace tercet
