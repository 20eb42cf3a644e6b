#include "host/samplers/importance.hpp"

#include "host/stats/mixture/mixture.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

Components two_components(double first_share) {
  return {{{0.3, 0.4}, {0.02, 0, 0.005, 0.03}, 1, 0, first_share},
          {{0.7, 0.6}, {0.01, 0, 0, 0.01}, 1, 0, 1 - first_share}};
}

TEST(StudentMixture, HasTheSameDensityOnTheHostAndInKernels) {
  const StudentMixture mixture = {2, 0.2, two_components(0.7)};
  EllipsoidTable table(host_device());
  const Mixture in_kernels = mixture.upload(table);
  const std::vector<double> points = {0.3, 0.4, 0.35, 0.3, 0.71, 0.6, 0.01, 0.99};
  const std::vector<double> on_host = mixture.log_densities(points);
  for (int k = 0; k < 4; ++k)
    EXPECT_NEAR(on_host[k], in_kernels.log_density(&points[2 * k], 2), 1e-12);
}

// The sample that comes of weights which are this function of a uniform number.
ImportanceSample sample_of(const std::function<double(double)>& weight) {
  ImportanceSample sample(host_device());
  flat_likelihood().posterior.with_context({}, [&](RunContext& context) {
    Random random(1, Purpose::simulation, 0, 0);
    const auto add_draws = [&](int count) {
      std::generate_n(extend(sample.log_weights, count), count,
                      [&] { return std::log(weight(random.uniform())); });
    };
    draw_by_importance(context, {4000}, sample, add_draws, [] { return std::nullopt; });
  });
  return sample;
}

TEST(ImportanceWeights, PassIfBoundedAndGiveTheirMean) {
  const ImportanceSample sample = sample_of([](double u) { return u; });
  EXPECT_FALSE(sample.is_uneven);
  EXPECT_GE(sample.ess, 4000);
  EXPECT_NEAR(sample.log_z, std::log(0.5), allowed_errors * sample.log_z_err);
  EXPECT_NEAR(sample.log_z_err, std::sqrt(1.0 / 3 / sample.size()), 0.1 * sample.log_z_err);
}

TEST(ImportanceWeights, FailIfTheirVarianceIsInfiniteOrAllAreZero) {
  EXPECT_TRUE(sample_of([](double u) { return std::pow(u, -0.8); }).is_uneven);
  EXPECT_TRUE(sample_of([](double /*u*/) { return 0.0; }).is_uneven);
}

}  // namespace
}  // namespace tercet
