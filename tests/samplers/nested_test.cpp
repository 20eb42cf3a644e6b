#include <atomic>

#include "host/samplers/nested/nested_run.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

HardCase unit_normal(int dim) {
  return {"",
          {box(dim, -10, 10), normal_density(std::vector(dim, 0.0), std::vector(dim, 1.0))},
          {-dim * std::log(20), {{0, 0, 1}, {dim - 1, 0, 1}}, {1}}};
}

// Without the importance draws, which would hide a fault in the walks.
TEST(Nested, EachKindOfReplacementGivesTheEvidenceOnItsOwn) {
  for (const auto& [dim, replacement] :
       {std::pair(2, "region draws"), {8, "random walks"}, {14, "slices"}}) {
    const HardCase normal = unit_normal(dim);
    normal.posterior.with_context({}, [&, name = replacement](RunContext& context) {
      const NestedChoices choices = {.live_points = 2000};
      const NestedRun run = sample_nested(context, choices);
      EXPECT_EQ(choices.replacement(context.dim()).name, name);
      EXPECT_NEAR(run.dead.log_z, normal.exact.log_z, allowed_errors * run.dead.log_z_err) << name;
      EXPECT_LT(run.dead.log_z_err, 0.15);
      EXPECT_LT(std::abs(run.insertion_z), allowed_errors) << name;
    });
  }
}

TEST(Nested, PlateausAndExcludedVolumeAreCountedInTheDeadPoints) {
  for (HardCase hard : {plateau(), flat_likelihood(), mostly_excluded()}) {
    hard.posterior.with_context({}, [&](RunContext& context) {
      const WeightedPoints dead = sample_nested(context, {.live_points = 2000}).dead;
      EXPECT_NEAR(dead.log_z, hard.exact.log_z, allowed_errors * dead.log_z_err + 1e-9) << hard;
      EXPECT_LT(dead.log_z_err, 0.1) << hard;
    });
  }
}

// A likelihood that creeps up from call to call puts each new point above the old ones.
TEST(Nested, TheInsertionOrderShowsNewPointsThatAreNotUniform) {
  std::atomic<int> calls = 0;
  const auto creeping = [&, unit = normal_density({0, 0}, {1, 1})](const double* x,
                                                                   double* gradient) {
    return unit(x, gradient) + 2e-5 * std::min(++calls, 150'000);
  };
  const Result result = FunctionPosterior{box(2, -10, 10), creeping}.sample(
      {.sampler = Sampler::nested, .classic = true});
  EXPECT_GT(result.statistic("insertion_z"), most_insertion_z);
  EXPECT_FALSE(is_ok(result));
}

TEST(Nested, MeetsATargetForTheErrorOfTheEvidence) {
  HardCase normal = unit_normal(3);
  normal.exact.most_log_z_err = 0.001;
  EXPECT_TRUE(is_ok_and_matches(normal.posterior.sample({.log_z_err = 0.001}), normal.exact));
}

TEST(Nested, EqualWeightDrawsKeepTheModesWeights) {
  const Result result = unequal_modes().posterior.sample({});
  const Draws equal = result.draws.equal_weight(1);
  ASSERT_TRUE(equal.weights().empty());
  ASSERT_GE(equal.count(), default_ess);
  const double share = static_cast<double>(std::ranges::count_if(equal.parameter(0),
                                                                 [](double x) { return x > 0; })) /
                       equal.count();
  EXPECT_NEAR(share, result.modes[1].weight, allowed_errors * std::sqrt(0.09 / equal.count()));
}

TEST(Nested, GoesOnWhenTheDataLieBeyondItsReachInAPriorsTail) {
  const FunctionPosterior tension = {{normal(0, 1)}, normal_density({12}, {0.1})};
  const Exact exact = {normal(0, std::sqrt(1.01)).log_density(12.0),
                       {{0, 12 / 1.01, std::sqrt(1 / 101.0)}}};
  for (const Sampler sampler : {Sampler::nested, Sampler::nuts})
    EXPECT_TRUE(is_ok_and_matches(tension.sample({.sampler = sampler}), exact));
}

}  // namespace
}  // namespace tercet
