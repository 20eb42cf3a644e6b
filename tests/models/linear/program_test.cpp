// tercet run linear, on files.
#include <fmt/format.h>

#include <random>

#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

using Json = nlohmann::json;

class LinearProgram : public Program {
 protected:
  // Each row is made from its number and two standard normal numbers.
  template <class Row>
  void write_table(const std::string& name, std::string text, int rows, const Row& row) const {
    std::mt19937_64 random(1);
    std::normal_distribution<double> normal;
    for (int i = 0; i < rows; ++i) {
      const double a = normal(random);
      text += '\n' + row(i, a, normal(random));
    }
    write(name, text + '\n');
  }

  void write_line(const std::string& name, double x_unit = 1, double y_unit = 1) const {
    write_table(name, "x,y", 50, [&](int, double x, double noise) {
      return fmt::format("{},{}", x_unit * (x + 100), y_unit * (3 * x + noise));
    });
  }

  void write_npy(const std::string& name, const std::string& header, std::string_view bytes) const {
    write(name, fmt::format("\x93NUMPY\x01{}{:c}{}{}{}", '\0', header.size(), '\0', header, bytes));
  }

  std::string refusal(const std::string& arguments) const {
    const Outcome outcome = tercet("run linear " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments << outcome.out << outcome.err;
    return outcome.err;
  }

  bool link_data() const {
    if (!std::filesystem::exists(TERCET_SHARED_DATA)) return false;
    std::filesystem::create_directory_symlink(std::filesystem::absolute(TERCET_SHARED_DATA),
                                              folder / "data");
    return true;
  }

  static double figure(const Json& json, const std::string& name, const char* key = "mean") {
    return json["parameters"].at(name).at(key);
  }
};

TEST_F(LinearProgram, TheDefaultFamilyIsRightInAnyUnits) {
  write_line("plain.csv");
  write_line("scaled.csv", 1e-12, 1e9);
  const Json plain = summary("linear --data plain.csv");
  const Json scaled = summary("linear --data scaled.csv");
  EXPECT_EQ(plain["sampler"], "direct");
  EXPECT_NEAR(figure(plain, "beta[x]"), 3, 4 * figure(plain, "beta[x]", "sd"));
  for (const auto& [name, unit] :
       {std::pair("beta[x]", 1e21), {"beta[intercept]", 1e9}, {"sigma", 1e9}}) {
    for (const char* key : {"mean", "sd", "q05"})
      EXPECT_NEAR(figure(scaled, name, key) / figure(plain, name, key) / unit, 1, 1e-6) << name;
  }
}

TEST_F(LinearProgram, TheDefaultFamilyLeavesNearlyCollinearPredictorsToTheData) {
  write_table("years.csv", "year,square,y", 35, [](int i, double, double noise) {
    return fmt::format("{},{},{}", 1990 + i, std::pow(1990 + i, 2),
                       0.01 * std::pow(i - 17, 2) + 0.2 * noise);
  });
  const Json flat = summary("linear --data years.csv --prior beta=flat");
  EXPECT_NEAR(figure(summary("linear --data years.csv"), "beta[square]"),
              figure(flat, "beta[square]"), 0.05 * figure(flat, "beta[square]", "sd"));
}

TEST_F(LinearProgram, GibbsFindsTheHeavierModeWherePriorsAndDataConflict) {
  write_table("dates.csv", "jd,y", 60, [](int, double x, double noise) {
    return fmt::format("{},{}", 2460000 + 0.3 * x, 1.5 * x + 0.1 * noise);
  });
  // Against 60 ln 15 for the fit, the lasso's prior charges about 70 for an intercept of 1e7.
  const Json fitted = summary("linear --data dates.csv --family lasso --ess 1000");
  EXPECT_NEAR(figure(fitted, "beta[jd]"), 5, 4 * figure(fitted, "beta[jd]", "sd"));
  EXPECT_LT(figure(fitted, "sigma"), 0.2);

  // A slope of 8 standard errors gains only 32.
  write_table("faint.csv", "jd,y", 1000, [](int, double x, double noise) {
    return fmt::format("{},{}", 2460000 + 0.3 * x, 0.25 * x + noise);
  });
  EXPECT_LT(figure(summary("linear --data faint.csv --family lasso --ess 1000"), "beta[jd]"), 1e-4);

  write_table("far.csv", "x,y", 60,
              [](int, double x, double noise) { return fmt::format("{},{}", x, 1e4 + noise); });
  for (const std::string family :
       {"weak", "lasso --prior lambda2=1", "horseshoe --shrunk-intercept"}) {
    const Json overruled =
        summary("linear --data far.csv --sampler gibbs --ess 1000 --family " + family);
    EXPECT_GT(figure(overruled, "sigma"), 500) << family;
    EXPECT_TRUE(contains(overruled["notes"].dump(), "overrule"));
  }
}

TEST_F(LinearProgram, LabelsAreNeitherMergedNorTakenForGaps) {
  write_table("doses.csv", "dose,id,y", 30, [](int i, double, double noise) {
    return fmt::format("{},{},{}", i % 2 == 0 ? "None" : "High", i % 3 == 0 ? "1.1" : "1.10",
                       noise);
  });
  EXPECT_TRUE(contains(refusal("--data doses.csv"), "if None is a label"));
  EXPECT_TRUE(contains(refusal("--data doses.csv --categorical dose,id"), "one number"));
  EXPECT_EQ(summary("linear --data doses.csv --categorical dose --exclude id")["data"]["rows"], 30);
}

TEST_F(LinearProgram, SaysWhenAVaguePriorMakesTheEvidenceArbitrary) {
  write_line("line.csv");
  EXPECT_TRUE(
      contains(tercet("run linear --data line.csv --family conjugate").out, "Bayes factors"));
}

TEST_F(LinearProgram, SaysWhenSigmaIsPiledAgainstAnEdge) {
  write_line("line.csv");
  const auto notes = [&](const std::string& prior) {
    return summary("linear --data line.csv --prior 'sigma=" + prior + "'")["notes"].dump();
  };
  EXPECT_TRUE(contains(notes("uniform(0,0.5)"), "sigma is piled against the upper edge"));
  EXPECT_TRUE(contains(notes("uniform(2,9)"), "sigma is piled against the lower edge"));
  EXPECT_FALSE(contains(notes("uniform(0,9)"), "piled"));
}

TEST_F(LinearProgram, TextBecomesIndicators) {
  write_table("sites.csv", "site,y,x", 90, [](int i, double x, double noise) {
    return fmt::format("{},{},{}", "bac"[i % 3], 5 * (i % 3) + 0.01 * noise, x);
  });
  const Json json = summary("linear --data sites.csv --predictors site");
  EXPECT_EQ(json["parameters"].size(), 4);
  EXPECT_NEAR(figure(json, "beta[intercept]"), 5, 0.01);
  EXPECT_NEAR(figure(json, "beta[site=b]"), -5, 0.01);
  EXPECT_NEAR(figure(json, "beta[site=c]"), 5, 0.01);
}

TEST_F(LinearProgram, MissingValuesAreDroppedOnlyOnRequest) {
  write_line("line.csv");
  write("gaps.csv", read("line.csv") + "NA,3\n4,\n");
  EXPECT_TRUE(contains(refusal("--data gaps.csv"), "line 52"));
  const Json dropped = summary("linear --data gaps.csv --drop-missing");
  EXPECT_TRUE(contains(dropped["notes"].dump(), "2 of 52 rows"));
  EXPECT_EQ(dropped["parameters"], summary("linear --data line.csv")["parameters"]);
}

TEST_F(LinearProgram, CollinearAndConstantColumns) {
  write_table("twins.csv", "a,b,one,y", 50, [](int, double x, double noise) {
    return fmt::format("{0},{0},1,{1}", x, 3 * x + noise);
  });
  EXPECT_TRUE(contains(refusal("--data twins.csv"), "beta[one] is constant"));
  EXPECT_TRUE(contains(refusal("--data twins.csv --exclude one --prior beta=flat"), "combination"));
  // Two equal predictors with the prior sd s are one with the prior sd s sqrt(2).
  const Json twins = summary("linear --data twins.csv --family weak");
  const Json single = summary(fmt::format(
      "linear --data twins.csv --family weak --predictors a --prior 'beta=normal(0,{})'",
      100 * std::sqrt(2)));
  EXPECT_TRUE(contains(twins["notes"].dump(), "collinear"));
  EXPECT_NEAR(twins["log_z"], single["log_z"], 1e-7);
  EXPECT_NEAR(2 * figure(twins, "beta[b]"), figure(single, "beta[a]"), 1e-7);
  EXPECT_NEAR(figure(twins, "beta[b]", "sd"), 100 / std::sqrt(2), 1e-3);
}

TEST_F(LinearProgram, RefusesWhatItCannotDo) {
  write_line("line.csv");
  for (const auto& [arguments, cause] : {std::pair("--response z", "z"),
                                         {"--family lasso --sampler direct", "normal priors"},
                                         {"--prior 'beta[w]=1'", "no coefficient beta[w]"},
                                         {"--prior lambda2=1", "no parameter 'lambda2'"},
                                         {"--prior 'sigma=invgamma(1,1)'", "sigma2="},
                                         {"--standardize", "lasso"}})
    EXPECT_TRUE(contains(refusal(std::string("--data line.csv ") + arguments), cause));
}

TEST_F(LinearProgram, ThreadsChangeNoDrawAndARunExtends) {
  write_table("wide.csv", "y,a,b,c,d,e", 5, [](int i, double u, double v) {
    return fmt::format("{},{},{},{},{},{}", u, v, u * v, i, u * u, i * v);
  });
  write_line("tall.csv");
  for (const std::string model :
       {"tall.csv", "tall.csv --family lasso", "wide.csv --family lasso"}) {
    const std::string run =
        "run linear --seed 1 --chains 4 --draws 400 --overwrite --data " + model;
    tercet(run + " --threads 1 --out one");
    tercet(run + " --threads 2 --out two");
    EXPECT_FALSE(read("one/draws.csv").empty());
    EXPECT_TRUE(read("one/draws.csv") == read("two/draws.csv")) << model;
    tercet("resume two --ess 3000");
    EXPECT_GE(figure(Json::parse(read("two/summary.json")), "sigma", "ess_bulk"), 3000) << model;
  }
}

TEST_F(LinearProgram, MatricesInAnyLayoutMatchTheTable) {
  std::mt19937_64 random(1);
  const int rows = 20;
  std::vector<float> by_rows(3 * rows);
  std::vector<double> by_columns(by_rows.size());
  std::string table = "x1,x2,y";
  for (int k = 0; k < 3 * rows; ++k) {
    by_columns[k % 3 * rows + k / 3] = by_rows[k] = static_cast<float>(random() % 1000) / 8;
    table += fmt::format("{}{}", k % 3 == 0 ? '\n' : ',', by_rows[k]);
  }
  const auto bytes = [](const auto& values) {
    return std::string(reinterpret_cast<const char*>(values.data()),
                       values.size() * sizeof(values[0]));
  };
  write("table.csv", table);
  write_npy("c.npy", "{'descr': '<f4', 'fortran_order': False, 'shape': (20, 3), }",
            bytes(by_rows));
  write_npy("f.npy", "{'descr': '<f8', 'fortran_order': True, 'shape': (20, 3), }",
            bytes(by_columns));
  write_npy("y.npy", "{'descr': '<f8', 'fortran_order': False, 'shape': (20,), }",
            bytes(by_columns).substr(sizeof(double) * 2 * rows));
  const Json expected = summary("linear --data table.csv")["parameters"];
  EXPECT_EQ(summary("linear --data c.npy --response 3")["parameters"], expected);
  EXPECT_EQ(summary("linear --data f.npy --response y.npy --exclude 3")["parameters"], expected);

  const std::string whole = read("c.npy");
  for (int trial = 0; trial < 40; ++trial) {
    std::string damaged = whole;
    damaged[random() % 70] = static_cast<char>(random());
    write("bad.npy", trial % 4 == 0 ? whole.substr(0, random() % whole.size()) : damaged);
    const int status = tercet("run linear --data bad.npy --response 3 --ess 400").status;
    EXPECT_TRUE(status == 2 || (status == 0 && trial % 4 != 0)) << trial;
  }
}

TEST_F(LinearProgram, LongleysCertifiedCoefficients) {
  if (!link_data()) GTEST_SKIP() << "no data in " TERCET_SHARED_DATA;
  const Json json = summary(
      "linear --data data/regression/Longley.dat --family flat --prior 'beta=normal(0,1e12)'");
  std::istringstream certificate(read("data/regression/Longley.dat"));
  int checked = 0;
  for (std::string word; certificate >> word;) {
    if (word != fmt::format("B{}", checked) || (certificate >> std::ws).peek() > '9') continue;
    double certified = 0;
    if (!(certificate >> certified)) certificate.clear();
    if (certified == 0) continue;
    const std::string name = checked == 0 ? "beta[intercept]" : fmt::format("beta[x{}]", checked);
    EXPECT_NEAR(figure(json, name) / certified, 1, 1e-9) << name;
    ++checked;
  }
  EXPECT_EQ(checked, 7);
}

}  // namespace
}  // namespace tercet
