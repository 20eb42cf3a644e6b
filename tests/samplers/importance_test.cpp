#include "host/samplers/importance.hpp"

#include "host/stats/mixture/mixture.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

Components two_components(double first_share) {
  return {component_of(first_share, std::vector{0.3, 0.4}, std::vector{4e-4, 1e-4, 1e-4, 9e-4}),
          component_of(1 - first_share, std::vector{0.7, 0.6}, std::vector{1e-4, 0.0, 0.0, 1e-4})};
}

TEST(StudentMixture, HasTheSameDensityOnTheHostAndInKernels) {
  const StudentMixture mixture = {2, Coordinates::unit_cube, 0.2, two_components(0.7)};
  EllipsoidTable table(host_device());
  const Mixture in_kernels = mixture.upload(table);
  const std::vector<double> points = {0.3, 0.4, 0.35, 0.3, 0.71, 0.6, 0.01, 0.99};
  const std::vector<double> on_host = mixture.log_densities(points);
  for (int k = 0; k < 4; ++k)
    EXPECT_NEAR(on_host[k], in_kernels.log_density(&points[2 * k], 2), 1e-12);
}

// Under its own draws, the mean of prior / q is 1.
TEST(StudentMixture, DrawsFromItsOwnDensityInNormalScores) {
  constexpr int count = 40000;
  const StudentMixture mixture = {2, Coordinates::normal_scores, 0.3, two_components(0.7)};
  std::vector<double> points(std::size_t{2} * count);
  for (int k = 0; k < count; ++k)
    mixture.draw(Random(1, Purpose::simulation, k, 0), &points[2 * k]);
  double sum = 0;
  for (const double each : mixture.log_densities(points)) sum += std::exp(-each);
  // The ratio is at most 1 / 0.3, so its variance is at most 1 / 0.3 - 1.
  EXPECT_NEAR(sum / count, 1, allowed_errors * std::sqrt((1 / 0.3 - 1) / count));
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
