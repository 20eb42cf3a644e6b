#include <bit>
#include <filesystem>
#include <random>

#include "host/app/measure/linear_comparison.hpp"
#include "host/app/run/set_up.hpp"
#include "host/inference/run.hpp"
#include "host/models/gradient_check.hpp"
#include "host/samplers/checkpointer.hpp"
#include "host/stats/chains.hpp"
#include "problems/built_in_model.hpp"
#include "tests/models/linear/reference.hpp"
#include "tests/support/backends.hpp"

namespace tercet {
namespace {

using linear::Family;

NormalReference reference_for(const ModelRequest& request) {
  const Family family = request.linear.family;
  const auto prior_sd = [&](long double sigma) {
    return family == Family::conjugate ? sigma : 100;
  };
  const auto noise = [&](long double sigma) {
    if (family == Family::conjugate) return inverse_gamma_of_log_sigma(sigma, 5e-5, 5e-5);
    if (family == Family::flat) return sigma / 1000;
    return 2 / std::numbers::pi * 2.5 * sigma / (2.5 * 2.5 + sigma * sigma);
  };
  return {request.arrays->at("X"), request.arrays->at("y").values, prior_sd, noise,
          family == Family::flat ? 1e3 : 1e4};
}

// The share of the draws below each exact quantile, in its own standard error.
testing::AssertionResult has_sigma_quantiles(const Result& result, const NormalReference& exact) {
  Discrepancies found;
  for (const double share : {0.05, 0.5, 0.95}) {
    const double quantile = exact.sigma_quantile(share);
    std::vector<double> below;
    for (const double sigma : result.draws.parameter(result.draws.dim() - 1))
      below.push_back(sigma < quantile ? 1 : 0);
    const Marginal measured = summarize_chains(below, result.draws.chains());
    found.compare(fmt::format("the share below {}", quantile), measured.mean, measured.mcse, share,
                  0.02);
  }
  return found.verdict(result);
}

testing::AssertionResult agree(const Result& one, const Result& other) {
  Discrepancies found;
  for (std::size_t i = 0; i < one.marginals.size(); ++i) {
    const Marginal& a = one.marginals[i];
    const Marginal& b = other.marginals[i];
    found.compare(fmt::format("mean {}", i), a.mean, std::hypot(a.mcse, b.mcse), b.mean,
                  0.05 * b.sd);
    found.compare(fmt::format("sd {}", i), a.sd, std::hypot(a.mcse_sd, b.mcse_sd), b.sd,
                  0.2 * b.sd);
  }
  return found.verdict(one);
}

class Linear : public OnEachBackend {
 protected:
  Result sample(const ModelRequest& request, const Settings& settings, RunControl control = {}) {
    const auto setup = set_up(request);
    const GpuSource gpus = {.open = [&](DeviceChoice /*device*/) {
      return shared_gpu_ ? shared_gpu_ : shared_gpu_ = open_gpu();
    }};
    const Processor processor = choose_processor(setup, settings, GetParam(), pool, gpus);
    // The simulated device is too slow for the search and the second method.
    const auto on_host = setup.model->cpu_backend(setup, pool);
    control.host_backend = on_host.get();
    return run_model(setup, settings, *processor.backend, pool, {}, control).result;
  }

  void expect_exact(const LinearCase& design, std::initializer_list<Sampler> samplers) {
    const ModelRequest request = simulate(design, 1);
    const NormalReference reference = reference_for(request);
    for (const Sampler sampler : samplers) {
      Result result = sample(request, {.sampler = sampler, .ess = 8000});
      // All parameters together get the false-alarm rate of one (Bonferroni). The reference's own
      // precision is about 1e-5 sd.
      const double widening = std::sqrt(1 + 2 * std::log(result.marginals.size()) / 16);
      for (Marginal& each : result.marginals) {
        each.mcse = widening * std::hypot(each.mcse, 1e-5 * each.sd);
        each.mcse_sd = widening * std::hypot(each.mcse_sd, 1e-5 * each.sd);
      }
      EXPECT_TRUE(is_ok_and_matches(result, reference.exact())) << design.known_as();
      EXPECT_TRUE(has_sigma_quantiles(result, reference)) << design.known_as();
      if (sampler != Sampler::direct) continue;
      const Marginal& sigma = result.marginals.back();
      EXPECT_NEAR(sigma.q05 / reference.sigma_quantile(0.05), 1, 1e-3);
      EXPECT_NEAR(sigma.q95 / reference.sigma_quantile(0.95), 1, 1e-3);
    }
  }

  ThreadPool pool{2};

 private:
  std::shared_ptr<Gpu> shared_gpu_;  // Each new one would check all its kernels again.
};

TERCET_ON_EACH_BACKEND(Linear);

TEST_P(Linear, NormalFamiliesWithManyRows) {
  for (const Family family : {Family::conjugate, Family::weak, Family::flat})
    expect_exact({family, 30, 4}, {Sampler::direct, Sampler::gibbs, Sampler::nuts});
}

TEST_P(Linear, NormalFamiliesWithFewerRowsThanCoefficients) {
  for (const Family family : {Family::conjugate, Family::flat})
    expect_exact({family, 30, 50}, {Sampler::direct, Sampler::gibbs, Sampler::nuts});
}

TEST_P(Linear, NormalFamiliesFarWiderThanTall) {
  expect_exact({Family::flat, 12, 450}, {Sampler::direct, Sampler::gibbs});
}

TEST_P(Linear, NestedSamplingFindsTheEvidence) {
  for (const Family family : {Family::conjugate, Family::weak}) {
    const ModelRequest request = simulate({family, 30, 3}, 1);
    EXPECT_TRUE(is_ok_and_matches(sample(request, {.sampler = Sampler::nested}),
                                  reference_for(request).exact()));
  }
}

// With fewer rows, a tiny second mode at zero would decide the sd of lambda2.
TEST_P(Linear, LassoMatchesAGrid) {
  const ModelRequest request = simulate({Family::lasso, 30, 2, 1}, 1);
  const Exact exact = lasso_on_a_grid(request.arrays->at("X"), request.arrays->at("y").values, 14);
  for (const Sampler sampler : {Sampler::gibbs, Sampler::nuts})
    EXPECT_TRUE(is_ok_and_matches(sample(request, {.sampler = sampler}), exact));
}

TEST_P(Linear, ShrinkageMatchesNuts) {
  for (const auto& [family, rows, size] : {std::tuple(Family::lasso, 100, 30),
                                           {Family::lasso, 28, 30},
                                           {Family::horseshoe, 40, 8},
                                           {Family::horseshoe, 12, 14}}) {
    ModelRequest request = simulate({Family::lasso, rows, size, size - 3}, 1);
    request.linear.family = family;
    if (rows < size) request.priors = {"sigma2=invgamma(3,10)"};
    const auto compare = [&](double ess, u64 seed_offset) {
      Settings by_gibbs = {.sampler = Sampler::gibbs, .ess = 4 * ess};
      Settings by_nuts = {.ess = ess, .target_accept = 0.95};
      by_gibbs.seed += seed_offset;
      by_nuts.seed += seed_offset;
      const Result gibbs = sample(request, by_gibbs);
      EXPECT_TRUE(is_ok(gibbs));
      return agree(gibbs, sample(request, by_nuts));
    };
    // Among some 170 figures, chance puts one four errors off on about one machine in a hundred.
    // Fresh runs with half the errors tell that from a bias, which they show at eight.
    if (!compare(2000, 0)) {
      EXPECT_TRUE(compare(8000, 1)) << rows;
    }
  }
}

// With few rows, draws of the local scales from their prior can be weighted by the likelihood. Of
// so many predictors, only some are favourites and the rest fill two slices.
TEST(WideHorseshoe, MatchesImportanceSamplingFromThePrior) {
  constexpr int rows = 3;
  constexpr int size = 270;
  constexpr double tau = 0.004;
  constexpr double sigma = 0.3;
  ModelRequest request = simulate({Family::lasso, rows, size}, 1);
  request.linear.family = Family::horseshoe;
  request.linear.no_standardize = true;
  request.priors = {"sigma=0.3", "tau=0.004", "slab=5"};
  auto arrays = *request.arrays;
  const std::vector<double>& y = arrays["y"].values = {2, -1, 1.5};
  const std::vector<double>& x = arrays["X"].values;
  request.arrays = std::make_shared<const decltype(arrays)>(arrays);

  // Of the sum of the coefficients' means given the scales, each signed as its pull on y.
  using Vector = std::array<double, rows>;
  const auto column = [&](int j) { return Vector{x[j], x[size + j], x[2 * size + j]}; };
  const auto along = [](const Vector& a, const auto& b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
  };
  std::mt19937_64 random(1);
  std::cauchy_distribution<double> cauchy;
  std::vector<std::pair<double, double>> weighted;
  for (int draw = 0; draw < 80'000; ++draw) {
    std::array<Vector, rows> covariance = {};
    Vector signed_sum = {};
    for (int j = 0; j < size; ++j) {
      const double sd = tau * cauchy(random);
      const double variance = 1 / (1 / (sd * sd) + 1.0 / 25);
      const Vector c = column(j);
      for (int i = 0; i < rows; ++i) {
        signed_sum[i] += std::copysign(variance, along(c, y)) * c[i];
        for (int k = 0; k < rows; ++k) covariance[i][k] += variance * c[i] * c[k];
      }
    }
    for (int i = 0; i < rows; ++i) covariance[i][i] += sigma * sigma;
    Vector solved = {};
    double determinant = 0;
    for (int i = 0; i < rows; ++i) {
      const Vector& a = covariance[(i + 1) % rows];
      const Vector& b = covariance[(i + 2) % rows];
      const Vector cross = {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2],
                            a[0] * b[1] - a[1] * b[0]};
      determinant = along(cross, covariance[i]);
      solved[i] = along(cross, y) / determinant;
    }
    weighted.emplace_back(std::exp(-0.5 * along(solved, y)) / std::sqrt(determinant),
                          along(solved, signed_sum));
  }
  double total = 0;
  double mean = 0;
  double variance = 0;
  for (const auto& [weight, value] : weighted) total += weight;
  for (const auto& [weight, value] : weighted) mean += weight * value / total;
  for (const auto& [weight, value] : weighted)
    variance += std::pow(weight * (value - mean) / total, 2);

  const auto setup = set_up(request);
  ThreadPool pool(2);
  const Draws draws = run_model(setup, {.chains = 4, .warmup = 100, .draws = 4000},
                                *make_backend(setup, DeviceChoice::cpu, pool), pool)
                          .result.draws;
  ASSERT_EQ(draws.dim(), size);
  std::vector<double> sums(draws.count());
  for (int j = 0; j < size; ++j) {
    for (i64 k = 0; k < draws.count(); ++k)
      sums[k] += std::copysign(1, along(column(j), y)) * draws.parameter(j)[k];
  }
  const Marginal found = summarize_chains(sums, draws.chains());
  const double error = std::hypot(found.mcse, std::sqrt(variance));
  EXPECT_NEAR(found.mean, mean, allowed_errors * error);
  EXPECT_LT(error, 0.01 * mean);
}

// Its posterior of tau lies below 0.002, and some predictors are nearly the same.
TEST(WideHorseshoe, SettlesAndMixesWithinAFewDozenStepsOnRiboflavin) {
  const std::string file = TERCET_SHARED_DATA "/regression/riboflavin.csv";
  if (!std::filesystem::exists(file)) GTEST_SKIP() << file << " is absent";
  ModelRequest request = {.model = "linear", .data_file = file};
  request.linear.family = Family::horseshoe;
  const auto setup = set_up(request);
  ThreadPool pool(2);
  const Result result = run_model(setup, {.chains = 4, .warmup = 60, .draws = 200},
                                  *make_backend(setup, DeviceChoice::cpu, pool), pool)
                            .result;
  EXPECT_LT(result.marginals.back().q95, 0.002);
  const Marginal widest = std::ranges::max(std::span(result.marginals).subspan(1, 4088), {},
                                           [](const Marginal& each) { return each.sd; });
  EXPECT_GT(widest.ess_bulk, 40);
}

TEST_P(Linear, HandDerivedGradientsAreTrue) {
  for (const Family family :
       {Family::scaled, Family::conjugate, Family::lasso, Family::horseshoe}) {
    for (const int rows : {5, 20}) {
      ModelRequest request = simulate({Family::flat, rows, 8}, 1);
      request.linear.family = family;
      if (family == Family::scaled && rows > 5) request.priors = {"beta[x2]=studentt(3,0,1)"};
      const auto setup = set_up(request);
      const auto backend = make_backend(setup, GetParam(), pool);
      run_model(setup, {.sampler = Sampler::nuts, .warmup = 30, .draws = 10}, *backend, pool);
      EXPECT_NO_THROW(require_true_gradient(setup.target, *backend));
    }
  }
}

TEST_P(Linear, ThinnedRunsSummariseEveryDraw) {
  ModelRequest request = simulate({Family::lasso, 100, 10, 5}, 1);
  const Settings settings = {.sampler = Sampler::gibbs, .chains = 8, .draws = 2000};
  const Result whole = sample(request, settings);
  request.linear.draw_megabytes = 0.1;
  const Result thinned = sample(request, settings);
  EXPECT_LE(thinned.draws.count() * thinned.draws.dim() * 8, 0.1 * (1 << 20));
  EXPECT_TRUE(is_ok(thinned));
  for (std::size_t i = 0; i < whole.marginals.size(); ++i) {
    const Marginal& all = whole.marginals[i];
    EXPECT_NEAR(thinned.marginals[i].mean, all.mean, 1e-9 * all.sd);
    EXPECT_NEAR(thinned.marginals[i].sd, all.sd, 1e-9 * all.sd);
    EXPECT_NEAR(std::log(thinned.marginals[i].mcse / all.mcse), 0, 0.3);
  }
  // The global parameter, like sigma, is diagnosed from every draw.
  EXPECT_NEAR(thinned.marginals.back().ess_tail / whole.marginals.back().ess_tail, 1, 1e-9);
}

TEST_P(Linear, GibbsResumesFromEarlyAndLateCheckpoints) {
  for (const LinearCase& design :
       {LinearCase{Family::weak, 20, 3}, {Family::lasso, 20, 3}, {Family::lasso, 10, 12}}) {
    ModelRequest request = simulate(design, 1);
    request.linear.draw_megabytes = 0.02;
    std::vector<Record> states;
    const double ess = design.family == Family::weak ? 40000 : 1000;
    unsigned seen = 0;
    const auto run_from = [&](Record state) {
      Checkpointer checkpointer(std::move(state), 0, [&](const Record& reached) {
        if (std::has_single_bit(++seen)) states.push_back(reached);
        return true;
      });
      return sample(request, {.sampler = Sampler::gibbs, .ess = ess}, {{}, &checkpointer});
    };
    const Result whole = run_from({});
    ASSERT_GE(states.size(), 3U);
    for (const Record& state : std::vector(states)) {
      const Result resumed = run_from(state);
      EXPECT_EQ(resumed.marginals[0].mcse, whole.marginals[0].mcse);
      EXPECT_TRUE(std::ranges::equal(resumed.draws.parameter(0), whole.draws.parameter(0)));
    }
  }
}

// Draws the parameters from the priors, and then a response.
std::vector<double> redraw(ModelRequest& request, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  std::exponential_distribution<double> exponential;
  const auto half_cauchy = [&] { return std::abs(std::cauchy_distribution<double>()(random)); };
  const bool is_lasso = request.linear.family == Family::lasso;
  auto arrays = *request.arrays;
  const DataArray& x = arrays["X"];
  const double global = is_lasso ? 10 * exponential(random) : 0.3 * half_cauchy();
  std::vector<double> truth(x.columns);
  for (double& beta : truth) {
    const double variance = is_lasso ? 2 * exponential(random) / global
                                     : 1 / (std::pow(global * half_cauchy(), -2) + 1.0 / 25);
    beta = std::sqrt(variance) * normal(random);
  }
  const double sigma = std::sqrt(10 / std::gamma_distribution<double>(3)(random));
  for (const double* row = x.values.data(); double& y : arrays["y"].values) {
    y = std::inner_product(truth.begin(), truth.end(), row, sigma * normal(random));
    row += x.columns;
  }
  request.arrays = std::make_shared<const decltype(arrays)>(std::move(arrays));
  truth.insert(truth.end(), {sigma, global});
  return truth;
}

// The truth's rank among independent draws, here each chain's last, is uniform.
TEST_P(Linear, ShrinkagePassesSimulationBasedCalibration) {
  constexpr int runs = 300;
  constexpr int chains = 7;
  std::mt19937_64 random(1);
  for (const auto& [family, rows] : {std::pair(Family::lasso, 40),
                                     {Family::lasso, 6},
                                     {Family::horseshoe, 40},
                                     {Family::horseshoe, 6}}) {
    ModelRequest request = simulate({family, rows, 8}, 1);
    request.priors = {"sigma2=invgamma(3,10)"};
    request.linear.family = family;
    if (family == Family::horseshoe) {
      request.priors.insert(request.priors.end(), {"tau=halfcauchy(0.3)", "slab=5"});
      request.linear.no_standardize = true;
    }
    std::vector<std::array<int, chains + 1>> counts(10);
    for (u64 seed = 0; seed < runs; ++seed) {
      const std::vector<double> truth = redraw(request, random);
      const Draws draws =
          sample(request, {.seed = seed, .chains = chains, .warmup = 60, .draws = 12}).draws;
      for (int i = 0; i < draws.dim(); ++i) {
        int rank = 0;
        for (int chain = 1; chain <= chains; ++chain)
          rank += draws.parameter(i)[chain * draws.length() - 1] < truth[i] ? 1 : 0;
        ++counts[i][rank];
      }
    }
    for (const auto& ranks : counts) {
      constexpr double expected = runs / (chains + 1.0);
      double chi2 = 0;
      for (const int count : ranks) chi2 += std::pow(count - expected, 2) / expected;
      // Passed once in 100,000 at 7 degrees of freedom.
      EXPECT_LT(chi2, 35.3) << rows << " rows, parameter " << &ranks - counts.data();
    }
  }
}

// It runs each sampler several times on one backend.
TEST(LinearComparison, ScoresEverySamplerOnAPublishedCase) {
  ThreadPool pool(2);
  const std::vector<LinearScore> scores =
      compare_linear_samplers({linear::Family::weak, 100, 4}, {1, {.seed = 1, .ess = 2000}}, pool);
  ASSERT_EQ(scores.size(), 3);
  for (const LinearScore& score : scores) {
    EXPECT_EQ(score.ok_runs, 1) << score.name;
    EXPECT_LT(score.error, 5 / std::sqrt(2000.0)) << score.name;
  }
}

}  // namespace
}  // namespace tercet
