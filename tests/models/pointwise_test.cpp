// The log likelihood of each observation, and saved runs of a header.
#include "host/io/results/saved_table.hpp"
#include "tests/models/headers.hpp"

namespace tercet {
namespace {

double log_unit_normal(double miss) { return -0.5 * miss * miss - 0.918938533204673; }

// The run was saved when a censored row had no column, and -isystem no part in the model's hash.
TEST_F(Headers, AnEarlyCensoredRunResumesWithAllRowsAndMerges) {
  constexpr auto whole = std::filesystem::copy_options::recursive;
  std::filesystem::copy(TERCET_SOURCE_DIR "/tests/data/format-1-header", folder, whole);
  std::filesystem::copy(folder / "run", folder / "early", whole);
  const auto refusal = [&](const std::string& arguments) {
    const Outcome outcome = tercet(arguments);
    return outcome.status == 2 ? outcome.err : "";
  };
  ASSERT_EQ(refusal("resume run --draws 30"), "");

  const SavedTable pointwise = read_saved_table(folder / "run/log_likelihood.csv");
  const SavedTable draws = read_saved_table(folder / "run/draws.csv");
  ASSERT_EQ(pointwise.names.size(), 2U + 40);
  ASSERT_EQ(pointwise.rows(), 4U * 30);
  for (std::size_t draw = 0; draw < draws.rows(); ++draw) {
    const double mean = draws.column("mean")[draw];
    for (int i = 0; i < 40; ++i) {
      const double exact = i % 3 == 1 ? std::log(0.5 * std::erfc((1.5 - mean) / std::sqrt(2)))
                                      : log_unit_normal(0.1 * (7 * i % 20) - 0.5 - mean);
      EXPECT_NEAR(pointwise.columns[2 + i][draw], exact, 1e-10);
    }
  }

  const std::string run = "run model.hpp --data data.csv --compile-flags=-isysteminclude ";
  ASSERT_EQ(refusal(run + "--seed 2 --out same"), "");
  EXPECT_EQ(refusal("merge early same --out both"), "");
  write("include/scale.hpp", "constexpr double sd = 2;\n");
  EXPECT_TRUE(contains(refusal("resume run"), "a file that the model includes or links changed"));
  ASSERT_EQ(refusal(run + "--seed 3 --out edited"), "");
  for (const std::string runs : {"same edited", "early same edited", "both edited"})
    EXPECT_TRUE(contains(refusal("merge " + runs + " --out all"), "different models")) << runs;
}

TEST_F(Headers, ObservationsKeepTheirColumnsWhenABranchAddsATerm) {
  write_model("model.hpp", R"(Real x = m.parameter("x", Normal(0, 1));
m.parameter("hidden", centered(Normal(x, 1)));
m.add_log_prior(-x * x);
if (x < -0.5) m.add(-inf);
if (x > 0.5) m.add(0.5 - x);
m.add(log_density(Normal(x, 1), 0.0));
m.observe(1.0, Normal(x, 1));)");
  ASSERT_NE(
      tercet("run model.hpp --seed 1 --sampler ensemble --draws 100 --pointwise --out fit").status,
      2);
  const SavedTable pointwise = read_saved_table(folder / "fit/log_likelihood.csv");
  const SavedTable draws = read_saved_table(folder / "fit/draws.csv");
  const SavedTable stats = read_saved_table(folder / "fit/sample_stats.csv");
  ASSERT_EQ(pointwise.names.size(), 2U + 3);
  for (std::size_t draw = 0; draw < draws.rows(); ++draw) {
    const double x = draws.column("x")[draw];
    const double exact[] = {log_unit_normal(x), log_unit_normal(1 - x), std::min(0.0, 0.5 - x)};
    double sum = log_unit_normal(draws.column("hidden")[draw] - x) - x * x;
    for (int i = 0; i < 3; ++i) {
      ASSERT_NEAR(pointwise.columns[2 + i][draw], exact[i], 1e-10);
      sum += exact[i];
    }
    ASSERT_NEAR(stats.column("log_like")[draw], sum, 1e-10);
  }
}

}  // namespace
}  // namespace tercet
