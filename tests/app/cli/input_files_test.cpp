// The files of tests/data/inputs, and others like them, through the program.
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

class InputFiles : public Program {
 protected:
  static std::string data(const std::string& name) {
    return fmt::format(" --data '{}/tests/data/inputs/{}'", TERCET_SOURCE_DIR, name);
  }

  void expect_refusal(const std::string& arguments, const std::string& part) const {
    const Outcome outcome = tercet("run " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(contains(outcome.err, part));
  }

  double mean_of(const std::string& name, const std::string& arguments) const {
    return summary(arguments)["parameters"].at(name)["mean"];
  }

  // The start of each row of results.csv.
  void expect_data_sets(const std::string& arguments, const std::string& first,
                        const std::string& second) const {
    ASSERT_EQ(tercet("run lcdm --group-by star --out fit --overwrite --seed 1" + arguments).status,
              0);
    const std::string results = read("fit/results.csv");
    EXPECT_EQ(std::ranges::count(results, '\n'), 3);
    for (const std::string& label : {first, second}) {
      EXPECT_TRUE(contains(results, label));
      EXPECT_EQ(summary(fmt::format("lcdm --hash-rows data --where 'star=={}'{}", label,
                                    arguments))["data"]["rows"],
                20);
    }
  }

  // Supernovae at Om = 0.3 and H0 = 70, by rows of zcmb, zhel and the true modulus.
  template <class Row>
  void write_supernovae(const std::string& header, const Row& row) const {
    std::string text = header + '\n';
    for (int i = 0; i < 60; ++i) {
      const double z = 0.02 + 0.02 * i;
      const double z_hel = z * 1.1;
      double integral = 0;
      for (int k = 0; k < 1000; ++k)
        integral += z / 1000 / std::sqrt(0.3 * std::pow(1 + z * (k + 0.5) / 1000, 3) + 0.7);
      text += row(z, z_hel, 5 * std::log10((1 + z_hel) * 299792.458 / 70 * integral) + 25) + '\n';
    }
    write("sn.txt", text);
  }
};

TEST_F(InputFiles, HashMarksInLabelsAndNames) {
  expect_data_sets(data("hash-starts-label.csv"), "A", "#B");
  expect_data_sets(data("hash-inside-label.csv"), "Field # 1", "Field # 2");
  expect_refusal("lcdm" + data("excel-overflow-cell.csv"), "line 7");
  EXPECT_NEAR(mean_of("beta[Visit # total]", "linear" + data("hash-in-header.csv")), 1e-4, 3e-5);
}

TEST_F(InputFiles, DisabledRowsAreCounted) {
  write("t.csv", "# z,mu,mu_err\n0.1,38.3,0.1\n#0.2,99,0.1\n0.5,42.3,0.1\n");
  const auto result = summary("lcdm --data t.csv");
  EXPECT_EQ(result["data"]["rows"], 2);
  EXPECT_EQ(result["data"]["disabled_rows"], 1);
  EXPECT_TRUE(contains(tercet("run lcdm --data t.csv").out,
                       "disabled as comments: 1, the first at line 3"));
}

TEST_F(InputFiles, ThousandsAndIdentifiers) {
  expect_refusal("linear" + data("thousands-points.csv"), "--decimal comma");
  EXPECT_NEAR(mean_of("beta[x]", "linear --decimal comma" + data("thousands-points.csv")), 0.101,
              5e-4);
  EXPECT_EQ(summary("lcdm --where star==2003000000000000001" +
                    data("long-identifiers.csv"))["data"]["rows"],
            20);
  write("t.csv",
        "id,y\n9007199254740992,1\n9007199254740993,5\n007,3\n7,4\n9007199254740992,2\n7,4.5\n");
  const auto parameters =
      summary("linear --data t.csv --categorical id --no-intercept")["parameters"];
  for (const char* name : {"beta[id=007]", "beta[id=7]", "beta[id=9007199254740993]"})
    EXPECT_TRUE(parameters.contains(name)) << name;
}

TEST_F(InputFiles, SummaryRowsAndPlaceholders) {
  expect_refusal("linear" + data("unlabelled-sum-row.csv"), "--summary-rows 63");
  EXPECT_NEAR(mean_of("beta[dose]", "linear --summary-rows 63" + data("unlabelled-sum-row.csv")),
              1.997, 5e-4);
  expect_refusal("linear" + data("summary-footer.csv"), "--summary-rows 62-64");
  EXPECT_EQ(summary("linear --summary-rows 62-64" + data("summary-footer.csv"))["data"]["rows"],
            60);
  expect_refusal("linear" + data("placeholder-999.csv"), "lines 9 and 21");
  EXPECT_EQ(
      summary("linear --missing -999 --drop-missing" + data("placeholder-999.csv"))["data"]["rows"],
      58);
}

TEST_F(InputFiles, DeclaredNullsAndMasks) {
  for (const char* name : {"declared-null.mrt", "data-mask.ecsv"}) {
    expect_refusal("linear" + data(name), "4 of 60 rows have a missing value");
    const auto parameters = summary("linear --drop-missing" + data(name))["parameters"];
    EXPECT_EQ(parameters.size(), 3U);
    EXPECT_NEAR(parameters["beta[x]"]["mean"], 2.01, 0.005);
  }
}

TEST_F(InputFiles, HeadersOfNumbersAndRowNames) {
  expect_refusal("linear --response 1" + data("pandas-default-header.csv"), "--header on");
  EXPECT_EQ(summary("linear --response 1 --header on" +
                    data("pandas-default-header.csv"))["data"]["rows"],
            60);
  const auto parameters = summary("linear --exclude 406" + data("numeric-names.csv"))["parameters"];
  EXPECT_TRUE(parameters.contains("beta[400]") && !parameters.contains("beta[406]"));
  const auto read = summary("lcdm" + data("r-row-names.txt"));
  EXPECT_EQ(read["data"]["rows"], 40);
  EXPECT_EQ(read["data"]["hash"],
            summary("lcdm --hash-rows data" + data("hash-starts-label.csv"))["data"]["hash"]);
}

TEST_F(InputFiles, DeclaredLabels) {
  const std::string linear = "linear --categorical site";
  EXPECT_TRUE(summary(linear + data("genotypes.csv"))["parameters"].contains("beta[site=aa]"));
  EXPECT_TRUE(
      summary(linear + data("plus-minus-labels.csv"))["parameters"].contains("beta[site=-]"));
  write("t.csv", "site,y\nEU,1\nNA,5\nNa,3\nEU,2\nNA,6\nNa,3.5\n");
  EXPECT_EQ(summary(linear + " --data t.csv")["parameters"].size(), 4U);
  write("t.csv", "site,y\n1,1\nNA,5\n2,3\n1,2\n2,6\n");
  expect_refusal(linear + " --data t.csv", "missing value");
}

TEST_F(InputFiles, EncodingsPipesAndGzip) {
  expect_refusal("lcdm --group-by star" + data("windows-1252-labels.csv"),
                 "--encoding windows-1252");
  expect_data_sets(" --encoding windows-1252" + data("windows-1252-labels.csv"), "Z\u00FCrich",
                   "Z\u00E4rich");

  const auto plain = summary("sinusoid" + data("iso-times.csv"));
  EXPECT_NEAR(plain["period"], 2.3, 0.01);
  EXPECT_EQ(plain["data"]["roles"],
            nlohmann::json({{"t", "time"}, {"y", "mag"}, {"y_err", "magerr"}}));
  const std::string packed = (folder / "t.gz").string();
  ASSERT_EQ(std::system(
                fmt::format("gzip -c {} > '{}'", data("iso-times.csv").substr(8), packed).c_str()),
            0);
  for (const char* source : {"t.gz", "- < t.gz"})
    EXPECT_EQ(summary(std::string("sinusoid --data ") + source)["parameters"], plain["parameters"]);
  std::filesystem::resize_file(packed, std::filesystem::file_size(packed) - 40);
  expect_refusal("sinusoid --data t.gz", "Cannot read t.gz");
}

TEST_F(InputFiles, HeliocentricRedshiftsAreUsed) {
  write_supernovae("zCMB zHEL mu dmu", [](double z, double z_hel, double mu) {
    return fmt::format("{} {} {} 0.01", z, z_hel, mu);
  });
  EXPECT_NEAR(mean_of("Om", "lcdm --data sn.txt"), 0.3, 0.001);
  EXPECT_LT(mean_of("Om", "lcdm --data sn.txt --columns z_hel=none"), 0.28);
}

TEST_F(InputFiles, ARawPeakMagnitudeIsNoDistance) {
  for (const double scatter : {1.0, 0.0}) {
    std::mt19937_64 engine(1);
    std::normal_distribution<double> normal;
    write_supernovae("#zcmb zhel mb dmb SALT2x1 SALT2c", [&](double z, double z_hel, double mu) {
      const double x1 = scatter * (normal(engine) + z);
      const double color = scatter * 0.1 * (normal(engine) - z);
      return fmt::format("{} {} {} 0.01 {} {}", z, z_hel, mu - 19.3 - 0.14 * x1 + 3.1 * color, x1,
                         color);
    });
    const std::string run = "lcdm --data sn.txt --prior H0=70 --prior 'M=uniform(-20,-18)'";
    if (scatter > 0) expect_refusal(run, "stretch and colour");
    if (scatter == 0) {
      EXPECT_NEAR(mean_of("Om", run), 0.3, 0.001);
    }
  }
}

}  // namespace
}  // namespace tercet
