// The statistics of the draws, and the dead points.
#include <map>
#include <numeric>

#include "host/app/run/save.hpp"
#include "host/app/run/set_up.hpp"
#include "host/stats/chains.hpp"
#include "host/stats/log_sum.hpp"
#include "problems/built_in_model.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

using Columns = std::map<std::string, std::vector<double>>;

struct Tabulated {
  Setup setup;
  Run run;
  std::map<std::string_view, Columns> files = {};

  Tabulated(const ModelRequest& model, const Settings& settings) : setup(set_up(model)) {
    ThreadPool pool(2);
    run = run_model(setup, settings, *make_backend(setup, DeviceChoice::cpu, pool), pool, {},
                    {.keeps_details = true});
    for (const auto& [file, table] : tables_of(setup, run, false)) {
      std::vector<double> values(table.names.size());
      for (i64 row = 0; row < table.rows(); ++row) {
        table.fill(row, values.data());
        for (std::size_t i = 0; i < values.size(); ++i)
          files[file][table.names[i]].push_back(values[i]);
      }
    }
  }

  // Evaluated afresh.
  std::vector<double> log_like_of(const Columns& columns) const {
    const std::vector<std::string> names = setup.target.names();
    Draws draws(setup.target.dim(), 1, std::ssize(columns.at(names[0])));
    for (int i = 0; i < draws.dim(); ++i)
      std::ranges::copy(columns.at(names[i]), draws.parameter(i).begin());
    std::vector<std::size_t> all(draws.count());
    std::iota(all.begin(), all.end(), 0);
    ThreadPool pool(2);
    const auto backend = make_backend(setup, DeviceChoice::cpu, pool);
    const Evaluations at =
        RunContext(setup.target, run.settings, *backend, pool).evaluate_draws(draws, all);
    return {at.log_like.begin(), at.log_like.end()};
  }
};

double largest_gap(std::span<const double> one, std::span<const double> other) {
  if (one.size() != other.size() || one.empty()) return infinity();
  double gap = 0;
  for (std::size_t k = 0; k < one.size(); ++k) {
    if (!(std::abs(one[k] - other[k]) <= gap)) gap = std::abs(one[k] - other[k]);
  }
  return gap;
}

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

TEST(SampleStats, HoldEachDrawsLikelihoodAndPosterior) {
  const ModelRequest model = {.model = "sinusoid",
                              .priors = {"f=loguniform(0.61, 0.63)", "a=normal(-1, 2)"}};
  for (const Sampler sampler : {Sampler::nuts, Sampler::ensemble, Sampler::nested, Sampler::grid}) {
    Tabulated made(model, {.sampler = sampler, .ess = 1000});
    Columns& draws = made.files[draws_file_name];
    Columns& stats = made.files[sample_stats_file_name];
    std::vector<double> exact = made.log_like_of(draws);
    EXPECT_LT(largest_gap(stats["log_like"], exact), 1e-6) << name_of(sampler);
    for (std::size_t k = 0; k < exact.size(); ++k) {
      exact[k] += -std::log(draws["f"][k] * std::log(0.63 / 0.61)) - std::log(10) - std::log(2) -
                  half_log_two_pi - std::pow(draws["a"][k] + 1, 2) / 8;
    }
    EXPECT_LT(largest_gap(stats["lp"], exact), 1e-6) << name_of(sampler);
  }
}

TEST(SampleStats, OfNutsAgreeWithItsTotals) {
  Tabulated made({"wcdm"}, {.draws = 1000, .target_accept = 0.5});
  const Result& result = made.run.result;
  Columns& stats = made.files[sample_stats_file_name];
  const double count = result.draws.count();
  EXPECT_GT(result.statistic("divergences"), 0);
  EXPECT_EQ(sum_of(stats["diverging"]), result.statistic("divergences"));
  EXPECT_NEAR(sum_of(stats["n_steps"]) / count, result.statistic("gradients_per_draw"), 1e-9);
  EXPECT_NEAR(sum_of(stats["acceptance_rate"]) / count, result.statistic("acceptance"), 5e-7);
  EXPECT_EQ(stats["step_size"].back(), result.statistic("step_size"));
  for (std::size_t k = 0; k < count; ++k)
    ASSERT_EQ(stats["tree_depth"][k], std::floor(std::log2(stats["n_steps"][k])) + 1);
}

// With normal priors the Jacobian is constant, and the kinetic energy is exponential with mean 1.
TEST(SampleStats, NutsEnergyIsTheHamiltonianAtTheDraw) {
  Tabulated made({.model = "lcdm", .priors = {"Om=0.3", "H0=normal(70, 1)", "M=normal(0, 1)"}},
                 {.sampler = Sampler::nuts});
  Columns& stats = made.files[sample_stats_file_name];
  std::vector<double> kinetic = stats["energy"];
  for (std::size_t k = 0; k < kinetic.size(); ++k) kinetic[k] += stats["lp"][k];
  const Marginal marginal = summarize_chains(kinetic, made.run.result.draws.chains(), 1);
  EXPECT_NEAR(marginal.mean, 1, allowed_errors * marginal.mcse);
  EXPECT_NEAR(marginal.sd, 1, allowed_errors * marginal.mcse_sd);
}

TEST(DeadPoints, GiveTheLiveCountsAndTheEvidence) {
  Tabulated made({"wcdm"}, {.classic = true, .live_points = 300});
  Columns& dead = made.files[dead_points_file_name];
  const std::vector<double>& log_like = dead["log_like"];
  EXPECT_LT(largest_gap(log_like, made.log_like_of(dead)), 1e-9);
  EXPECT_TRUE(std::ranges::is_sorted(log_like));
  EXPECT_NEAR(normalize(dead["log_weight"]).log_sum, made.run.result.log_z, 1e-12);
  std::vector<double> births = dead["log_like_birth"];
  std::ranges::sort(births);
  for (std::size_t k = 0; k < log_like.size(); ++k) {
    const auto born = std::ranges::lower_bound(births, log_like[k]) - births.begin();
    ASSERT_EQ(dead["live_points"][k], born - k);
  }
}

TEST(DeadPoints, KeepThoseOfNoLikelihood) {
  const Result result =
      mostly_excluded().posterior.sample({.sampler = Sampler::nested}, {.keeps_details = true});
  const double first_draws = result.deaths.live_points.front();
  const double share = std::numbers::pi * 25 / 1e4;
  EXPECT_NEAR(first_draws - std::ranges::count(result.deaths.log_like, -infinity()),
              share * first_draws, allowed_errors * std::sqrt(share * first_draws));
  EXPECT_EQ(result.dead_points.count(), std::ssize(result.deaths.log_like));
}

}  // namespace
}  // namespace tercet
