// A sampler that Tercet has never heard of gets its options, checks, summary and files.
#include "tests/inference/toy_sampler.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "host/app/cli/cli.hpp"
#include "tests/samplers/function_posterior.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {
namespace {

class ToySampler : public testing::Test {
 protected:
  static void SetUpTestSuite() { register_sampler(toy_sampler()); }
};

TEST_F(ToySampler, IsScoredAndCheckedLikeAnyOther) {
  const FunctionPosterior posterior = {{uniform(-5, 5)}, normal_density({1}, {0.5})};
  const Result result = posterior.sample({.sampler = {"toy"}});
  EXPECT_TRUE(is_ok_and_matches(result, {.log_z = -std::log(10.0), .moments = {{0, 1, 0.5}}}));
  EXPECT_GT(result.check_calls, 0U);
  EXPECT_EQ(posterior.sample({.others = {{"shots", 100}}}).findings.at(0).rule, Rule::kish_ess);
}

TEST_F(ToySampler, RunsFromTheCommandLine) {
  const std::filesystem::path out = testing::TempDir() + "toy-" + std::to_string(getpid());
  ASSERT_EQ(run_cli({"run", "lcdm", "--shots", "200000", "--seed", "1", "--out", out}), 0);
  const auto summary = nlohmann::json::parse(std::ifstream(out / "summary.json"));
  EXPECT_EQ(summary["sampler"], "toy");
  EXPECT_EQ(summary["settings"]["shots"], 200000);
  EXPECT_TRUE(std::filesystem::exists(out / "draws.csv"));
  EXPECT_EQ(run_cli({"run", "lcdm", "--sampler", "nuts", "--shots", "100"}), 2);
  std::filesystem::remove_all(out);
}

}  // namespace
}  // namespace tercet
