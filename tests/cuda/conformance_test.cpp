// What samplers may expect of any backend.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "host/app/run/set_up.hpp"
#include "host/base/evaluations.hpp"
#include "host/cpu/built_in.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/inference/gpu_check.hpp"
#include "host/models/agreement.hpp"
#include "host/models/model.hpp"
#include "host/samplers/ensemble/run.hpp"
#include "host/samplers/hamiltonian/run.hpp"
#include "problems/built_in_model.hpp"
#include "tests/support/backends.hpp"
#include "tests/support/models.hpp"

namespace tercet {
namespace {

class Conformance : public OnEachBackend {
 protected:
  // Without make_backend's own check, so that a test can say which number differs.
  std::unique_ptr<Backend> tested(const tercet::Setup& setup) {
    if (GetParam() == DeviceChoice::cpu) return make_backend(setup, GetParam(), pool_);
    return setup.model->gpu_backend(setup, open_gpu());
  }

  std::unique_ptr<Backend> reference(const tercet::Setup& setup) {
    return make_cpu_backend(make_batch_function(prepare(setup), setup.priors(), Arithmetic::scalar),
                            pool_);
  }

  ThreadPool pool_{2};
};

Evaluations prior_points(const Target& target, Space space, int count) {
  Evaluations at(target, space, count);
  for (int k = 0; k < count; ++k) at.draw_from_prior(target, k, Random(1, Purpose::start, k, 0));
  return at;
}

u64 calls_to_evaluate(Evaluations& at, Backend& backend) {
  EvaluationJob lent(at, backend.device());
  const u64 calls = backend.run(lent.job());
  lent.fetch_answers();
  return calls;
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
        Evaluations actual = prior_points(setup.target, space, count);
        Evaluations expected = prior_points(setup.target, space, count);
        EXPECT_EQ(calls_to_evaluate(actual, *backend), u64(count));
        expected.run_on(*scalar);
        expect_close(actual, expected);
      }
    }
  }
}

TEST_P(Conformance, GivesZeroDensityOutsideThePrior) {
  const auto setup = set_up(request_for("lcdm"));
  const auto backend = tested(setup);
  for (const Space space : {Space::unit, Space::natural}) {
    Evaluations at = prior_points(setup.target, space, 3);
    at.point(1)[0] = -1;
    at.run_on(*backend);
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
  Evaluations at = prior_points(setup.target, Space::natural, 200);
  at.point(137)[0] = 1e308;
  try {
    at.run_on(*backend);
    FAIL() << "the likelihood is " << at.log_like[137];
  } catch (const ModelFault& fault) {
    EXPECT_EQ(fault.space, Space::natural);
    EXPECT_EQ(fault.point, std::vector<double>(at.point(137), at.point(138)));
  }
  at.point(137)[0] = 1;
  EXPECT_EQ(calls_to_evaluate(at, *backend), 200U);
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

// From the origin, with no force and a hopeless density, one leapfrog step of size 1 is always
// taken, and lands on the momentum that the backend drew, up to the direction of time.
TEST_P(Conformance, DrawsTheRandomNumbersOfTheHost) {
  constexpr int chains = 300;
  constexpr int dim = 2;
  const auto backend = tested(set_up(request_for("lcdm")));
  const int state_size = NutsJob::state_size(dim);
  std::vector<double> states(chains * state_size);
  for (int chain = 0; chain < chains; ++chain) states[chain * state_size + 2 * dim] = -1e100;
  Device& device = backend->device();
  Mirror<double> lent_states(device, states);
  const Buffer<double> ones(device, std::vector(dim, 1.0));
  Buffer<ChainTally> tallies(device, chains);
  const Buffer<Prior> priors(device, std::vector(dim, uniform(0, 1)));
  NutsJob job{};
  job.workers = chains;
  job.dim = dim;
  job.seed = 0x01234567'89abcdef;
  job.priors = priors.data();
  job.first_iteration = 17;
  job.iterations = 1;
  job.max_depth = 1;
  job.states = lent_states.data();
  job.step_sizes = ones.data();
  job.factors = ones.data();
  job.tallies = tallies.data();
  backend->run(job);
  lent_states.fetch();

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

// On a card with little memory, the workers take its slots in waves, and the host ends each round.
TEST(Waves, GiveTheDrawsOfOneLaunch) {
  const auto setup = set_up(request_for("lcdm"));
  ThreadPool pool(1);
  const auto draws_with = [&](std::size_t memory_bytes, const Settings& settings) {
    SimulationOptions options;
    options.card.memory_bytes = memory_bytes;
    const auto gpu = simulated_gpu(options);
    const auto backend = setup.model->gpu_backend(setup, gpu);
    RunContext context(setup.target, settings, *backend, pool);
    const Result result = settings.sampler == Sampler::nuts
                              ? run_hamiltonian(context, Sampler::nuts)
                              : run_ensemble(context);
    const Draws draws = result.draws.copy_on_host(result.draws.length());
    return std::pair(std::vector(draws.parameter(0).begin(), draws.parameter(0).end()),
                     gpu->traffic().synchronizations);
  };
  for (const Settings& settings :
       {Settings{.sampler = Sampler::nuts, .chains = 400, .warmup = 30, .draws = 4},
        {.sampler = Sampler::ensemble, .chains = 64, .warmup = 10, .draws = 4}}) {
    const auto [at_once, few_waits] = draws_with(std::size_t{1} << 30, settings);
    const auto [in_waves, many_waits] = draws_with(3 << 20, settings);
    EXPECT_EQ(at_once, in_waves);
    EXPECT_GT(many_waits, few_waits);
  }
}

}  // namespace
}  // namespace tercet
