// What samplers may expect of any backend.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/cpu/built_in.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/samplers/evaluations.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/models.hpp"

namespace tercet {
namespace {

class Conformance : public OnEachBackend {
 protected:
  // Without make_backend's own check, so that a test can say which number differs.
  std::unique_ptr<Backend> tested(const tercet::Setup& setup) {
    if (GetParam() != Device::cuda) return make_backend(setup, GetParam(), pool_);
    return make_cuda_backend(setup.prepared.model, setup.prepared.table, setup.priors());
  }

  std::unique_ptr<Backend> reference(const tercet::Setup& setup) {
    return make_cpu_backend(make_batch_function(setup.prepared, setup.priors(), Arithmetic::scalar),
                            pool_);
  }

  ThreadPool pool_{2};
};

Evaluations prior_points(const Target& target, Space space, int count, Backend& backend) {
  Evaluations at(target, space, count, backend.memory());
  for (int k = 0; k < count; ++k) at.draw_from_prior(target, k, Random(1, Purpose::start, k, 0));
  return at;
}

void expect_close(const Evaluations& actual, const Evaluations& expected) {
  for (int k = 0; k < expected.count; ++k) {
    const double size = 1 + std::abs(expected.log_like[k]);
    ASSERT_NEAR(actual.log_like[k], expected.log_like[k], 1e-9 * size) << k;
    ASSERT_NEAR(actual.log_prior[k], expected.log_prior[k], 1e-9) << k;
    for (int i = 0; i < expected.extra_count; ++i) {
      const double extra = expected.extras_of(k)[i];
      ASSERT_NEAR(actual.extras_of(k)[i], extra, 1e-8 * (size + std::abs(extra))) << k << ", " << i;
    }
  }
}

TEST_P(Conformance, EvaluatesEveryModelInEverySpace) {
  for (const auto& setup : varied_setups()) {
    const auto backend = tested(setup);
    const auto scalar = reference(setup);
    for (const Space space : all_spaces) {
      // None of them fills its last block or batch.
      for (const int count : {0, 1, 333}) {
        SCOPED_TRACE(label_of(setup) + " in space " + std::to_string(static_cast<int>(space)));
        Evaluations actual = prior_points(setup.target, space, count, *backend);
        Evaluations expected = prior_points(setup.target, space, count, *scalar);
        EXPECT_EQ(backend->run(actual.job()), u64(count));
        scalar->run(expected.job());
        expect_close(actual, expected);
      }
    }
  }
}

TEST_P(Conformance, GivesZeroDensityOutsideThePrior) {
  const auto setup = set_up(request_for("lcdm"));
  const auto backend = tested(setup);
  for (const Space space : {Space::unit, Space::natural}) {
    Evaluations at = prior_points(setup.target, space, 3, *backend);
    at.point(1)[0] = -1;
    backend->run(at.job());
    EXPECT_EQ(at.log_density(1), -infinity());
    EXPECT_TRUE(std::isfinite(at.log_density(0) + at.log_density(2)));
  }
}

TEST_P(Conformance, ReportsANanWithItsPointAndThenGoesOn) {
  // The phase overflows at the upper end of this prior, which no user could give.
  auto setup = set_up(request_for("sinusoid"));
  setup.parameters[0].prior = uniform(0, 1e308);
  setup.parameters[0].prior.log_norm = 0;
  const auto backend = tested(setup);
  Evaluations at = prior_points(setup.target, Space::natural, 200, *backend);
  at.point(137)[0] = 1e308;
  try {
    backend->run(at.job());
    FAIL() << "the likelihood is " << at.log_like[137];
  } catch (const ModelFault& fault) {
    EXPECT_EQ(fault.space, Space::natural);
    EXPECT_EQ(fault.point, std::vector<double>(at.point(137), at.point(138)));
  }
  at.point(137)[0] = 1;
  EXPECT_EQ(backend->run(at.job()), 200U);
}

TEST_P(Conformance, PassesTheCheckBeforeARun) {
  for (const auto& setup : varied_setups()) {
    const auto backend = make_backend(setup, GetParam(), pool_);
    EXPECT_NO_THROW(require_agreement(setup.target, *backend, *reference(setup)))
        << label_of(setup);
  }
}

TEST_P(Conformance, FailsTheCheckWithASlightlyWrongPosterior) {
  const auto right = set_up(request_for("lcdm"));
  for (const char* change : {"M=0.0001", "H0=uniform(55,85.001)"}) {
    const auto wrong = tested(set_up(request_for("lcdm", {change})));
    EXPECT_THROW(require_agreement(right.target, *wrong, *reference(right)), std::runtime_error);
  }
}

TEST_P(Conformance, SortsByKeyAndThenByIndex) {
  const auto backend = tested(set_up(request_for("lcdm")));
  Random random(1, Purpose::start, 0, 0);
  for (const int count : {0, 1, 2, 50'001}) {
    Shared<double> keys(count, backend->memory());
    for (double& key : keys) key = std::log(random.below(500) / 100.0);  // Ties, and -inf.
    const std::vector<double> unsorted(keys.begin(), keys.end());
    Shared<int> order(count, backend->memory());
    backend->sort_indices(keys, order);

    std::vector<int> expected(count);
    std::iota(expected.begin(), expected.end(), 0);
    std::sort(expected.begin(), expected.end(),
              [&](int a, int b) { return std::pair(unsorted[a], a) < std::pair(unsorted[b], b); });
    EXPECT_TRUE(std::equal(order.begin(), order.end(), expected.begin())) << count;
    EXPECT_TRUE(std::equal(keys.begin(), keys.end(), unsorted.begin())) << count;
  }
}

// From the origin, with no force and a hopeless density, one leapfrog step of size 1 is always
// taken, and lands on the momentum that the backend drew, up to the direction of time.
TEST_P(Conformance, DrawsTheRandomNumbersOfTheHost) {
  constexpr int chains = 300;
  constexpr int dim = 2;
  const auto backend = tested(set_up(request_for("lcdm")));
  const int state_size = NutsJob::state_size(dim);
  Shared<double> states(chains * state_size, backend->memory());
  for (int chain = 0; chain < chains; ++chain) states[chain * state_size + 2 * dim] = -1e100;
  const Shared<double> ones(chains, 1.0, backend->memory());
  Shared<NutsTally> tallies(chains, backend->memory());
  const Shared<Prior> priors(dim, uniform(0, 1), backend->memory());
  NutsJob job{};
  job.workers = chains;
  job.dim = dim;
  job.seed = 0x01234567'89abcdef;
  job.priors = priors.data();
  job.first_iteration = 17;
  job.iterations = 1;
  job.max_depth = 1;
  job.states = states.data();
  job.step_sizes = ones.data();
  job.factors = ones.data();
  job.tallies = tallies.data();
  backend->run(job);

  for (int chain = 0; chain < chains; ++chain) {
    double momentum[dim];
    Random(job.seed, Purpose::momentum, chain, job.first_iteration).fill_normal(momentum, dim);
    const bool forward = Random(job.seed, Purpose::tree, chain, job.first_iteration).bits() & 1;
    for (int i = 0; i < dim; ++i) {
      ASSERT_NEAR(states[chain * state_size + i], forward ? momentum[i] : -momentum[i], 1e-13);
    }
  }
}

TERCET_ON_EACH_BACKEND(Conformance);

}  // namespace
}  // namespace tercet
