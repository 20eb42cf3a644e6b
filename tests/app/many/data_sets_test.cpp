#include <fmt/core.h>

#include "host/app/data_sets/fit_one.hpp"
#include "host/app/data_sets/results_table.hpp"
#include "tests/app/many/light_curves.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

class ManyDataSets : public Program {
 protected:
  nlohmann::json rows(const std::string& command, int status = 0) const {
    const Outcome outcome = tercet(command + " --seed 1 --json");
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return outcome.json().at("data_sets");
  }

  void expect_refused(const std::string& command, const std::string& message) const {
    const Outcome outcome = tercet(command);
    EXPECT_EQ(outcome.status, 2) << command;
    EXPECT_TRUE(contains(outcome.err, message));
  }
};

TEST_F(ManyDataSets, IntervalsCoverTruthsFromThePriors) {
  constexpr int count = 600;
  write("all.csv", survey_table(count));
  const auto fitted = rows(fit_survey + " --ess 500");
  ASSERT_EQ(fitted.size(), count);
  const std::array names = {"f", "a", "b"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    double covered = 0;
    for (int k = 0; k < count; ++k) {
      const auto& found = fitted[k]["parameters"][names[i]];
      const double truth = light_curve(k).truth[i];
      covered += found["q05"] <= truth && truth <= found["q95"] ? 1 : 0;
    }
    EXPECT_NEAR(covered / count, 0.9, 4 * std::sqrt(0.9 * 0.1 / count)) << names[i];
  }
}

// The default priors leave the fine grid exact. The others cut the amplitudes.
TEST_F(ManyDataSets, RowsAgreeWithFullRuns) {
  write("all.csv", survey_table(4));
  for (const std::string& priors : {std::string(" --prior 'f=uniform(0.05,1)'"), curve_priors}) {
    for (const auto& row : rows("run sinusoid --data all.csv --group-by star" + priors)) {
      const std::string star = row["data_set"];
      const auto full =
          summary(fmt::format("sinusoid --data all.csv --where star=={}{}", star, priors));
      const auto expect_near = [&](const auto& one, const auto& other, auto value, auto error) {
        EXPECT_NEAR(one[value], other[value],
                    4 * std::hypot(double{one[error]}, double{other[error]}))
            << star << priors << ' ' << value;
      };
      EXPECT_EQ(row["sampler"], "grid");
      expect_near(row, full, "log_z", "log_z_err");
      expect_near(row["parameters"]["a"], full["parameters"]["a"], "mean", "mcse");
      expect_near(row["parameters"]["b"], full["parameters"]["b"], "sd", "mcse_sd");
    }
  }
}

// Visits at nearly one time of night, with tiny errors: an alias fits almost as well as the truth,
// and either fits far better than the first nodes show.
TEST_F(ManyDataSets, TheTruePeakIsNotLostToASharpAlias) {
  std::mt19937_64 engine(1);
  std::normal_distribution normal;
  std::uniform_real_distribution uniform;
  std::string text = "star,t,y,y_err\n";
  std::vector<double> log_likes(200);
  for (std::size_t star = 0; star < log_likes.size(); ++star) {
    const double f = 0.05 + 2.95 * uniform(engine);
    constexpr double error = 0.003;
    for (int k = 0; k < 100; ++k) {
      const double t = static_cast<double>(engine() % 10) + 0.002 * normal(engine);
      const double noise = normal(engine);
      text +=
          fmt::format("{},{},{},{}\n", star, t, std::sin(two_pi * f * t) + error * noise, error);
      log_likes[star] -= 0.5 * noise * noise + std::log(error) + half_log_two_pi;
    }
  }
  write("all.csv", text);
  const auto fitted = rows(
      "run sinusoid --data all.csv --group-by star --prior 'f=uniform(0.05,3)' "
      "--prior 'a=normal(0,2)' --prior 'b=normal(0,2)' --prior offset=0");
  for (std::size_t star = 0; star < log_likes.size(); ++star)
    EXPECT_GT(fitted[star]["best_fit"]["log_likelihood"], log_likes[star] - 5) << star;
}

TEST_F(ManyDataSets, ARowDependsOnNeitherThreadsNorOtherRows) {
  write("all.csv", survey_table(6));
  const auto all = rows(fit_survey + " --threads 1");
  EXPECT_EQ(rows(fit_survey + " --threads 5"), all);
  const auto alone = rows(fit_survey + " --threads 3 --where star==s4");
  ASSERT_EQ(alone.size(), 1U);
  EXPECT_EQ(alone[0]["parameters"], all[4]["parameters"]);
  EXPECT_NE(all[3]["seed"], all[4]["seed"]);
}

TEST_F(ManyDataSets, ABadDataSetDoesNotStopTheRest) {
  write("all.csv", survey_table(3) + "s1,5,nan,1\nlone,1,2,3\n");
  const Outcome outcome = tercet(fit_survey + " --out fits");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(contains(outcome.out, "2 ok, 0 unreliable, 2 with errors"));
  const std::string table = read("fits/results.csv");
  for (const char* part : {"data_set,verdict,rows,", ",f_q05,", "\ns0,ok,30,", "\ns1,error,,",
                           "all.csv, line 92, column 3", "\ns2,ok,", "the same time"})
    EXPECT_TRUE(contains(table, part));
}

TEST_F(ManyDataSets, TheTableTellsOfDroppedRows) {
  write("all.csv", survey_table(2) + "s1,5,NA,1\n");
  const Outcome outcome =
      tercet("run linear --data all.csv --group-by star --predictors t --drop-missing");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_TRUE(contains(outcome.out, "1 of 31 rows were dropped"));
}

TEST_F(ManyDataSets, TakesFilesAFolderOrAList) {
  fs::create_directory(folder / "lc");
  for (const int k : {0, 1}) write(fmt::format("lc/{}.csv", k), light_curve(k).rows);
  write("lc/.list", "\uFEFF# stars\r\n0.csv\r\n\r\nlc/1.csv\r\nabsent.csv\r\n");
  const std::string run = "run sinusoid" + curve_priors;
  const auto files = rows(run + " --data-files lc/0.csv lc/1.csv lc/0.csv");
  ASSERT_EQ(files.size(), 2U);
  EXPECT_EQ(rows(run + " --data-files lc"), files);
  EXPECT_EQ(rows(run + " --data-files lc --out lc"), files);
  EXPECT_EQ(tercet("resume lc").status, 0);
  const auto listed = rows(run + " --data-list lc/.list", 3);
  EXPECT_EQ(listed[0], files[0]);
  EXPECT_EQ(listed[1], files[1]);
  EXPECT_EQ(listed[2]["verdict"], "error");
}

TEST_F(ManyDataSets, ResumesToTheSameTable) {
  write("all.csv", survey_table(8));
  ASSERT_EQ(tercet(fit_survey + " --out fits --threads 1").status, 0);
  const std::string table = read("fits/results.csv");
  // As after a kill within a line, and with an earlier line altered.
  std::string journal = read("fits/rows.jsonl");
  journal.resize(journal.size() * 9 / 16);
  journal[journal.find("\"mean\":") + 10] ^= 1;
  write("fits/rows.jsonl", journal);
  fs::remove(folder / "fits/results.csv");
  expect_refused(fit_survey + " --out fits", "--overwrite");

  const Outcome resumed = tercet("resume fits");
  EXPECT_EQ(resumed.status, 0);
  EXPECT_TRUE(contains(resumed.err, "2 damaged lines"));
  EXPECT_EQ(read("fits/results.csv"), table);
  const std::string after = read("fits/rows.jsonl");
  EXPECT_TRUE(after.starts_with(journal));
  EXPECT_EQ(std::ranges::count(after, '\n'), 10);

  const auto longer = tercet("resume fits --ess 3000 --json").json();
  EXPECT_NEAR(longer["data_sets"][0]["parameters"]["f"]["ess_bulk"], 3000, 1e-6);
}

TEST_F(ManyDataSets, ResumingTakesMendedAndNewDataSetsButNoChangedOne) {
  write("all.csv", survey_table(2) + "s1,5,nan,1\n");
  ASSERT_EQ(tercet(fit_survey + " --out fits").status, 3);
  write("all.csv", survey_table(3));
  EXPECT_TRUE(contains(tercet("resume fits").out, "3 ok"));
  const std::string table = read("fits/results.csv");
  expect_refused(fit_survey + " --out fits --resume --sampler nested", "--sampler changed");
  write("all.csv", survey_table(3) + "s2,5,1,1\n");
  expect_refused("resume fits", "'s2', which is fitted already, the data changed");
  EXPECT_EQ(read("fits/results.csv"), table);
}

TEST_F(ManyDataSets, ResumingDropsALabelThatRelease010CutAtAHash) {
  fs::copy(TERCET_SOURCE_DIR "/tests/data/inputs/hash-inside-label.csv", folder / "fields.csv");
  fs::copy(TERCET_SOURCE_DIR "/tests/data/format-1-survey", folder / "fits");
  for (const bool is_first : {true, false}) {
    const Outcome outcome = tercet("resume fits --json");
    const auto fitted = outcome.json().at("data_sets");
    ASSERT_EQ(fitted.size(), 2U) << outcome.err;
    EXPECT_EQ(fitted[0]["data_set"], "Field # 1");
    EXPECT_EQ(fitted[1]["data_set"], "Field # 2");
    EXPECT_EQ(bool(contains(outcome.err, "'Field' is no label")), is_first);
  }
}

TEST_F(ManyDataSets, ALabelKeepsItsRowOnlyIfTheTableOrItsSelectionChanged) {
  write("all.csv", survey_table(3) + light_curve(3, "#s3,").rows);
  ASSERT_EQ(rows(fit_survey + " --out fits --hash-rows data").size(), 4U);
  EXPECT_EQ(tercet("resume fits --hash-rows comments --json").json()["data_sets"].size(), 3U);
  EXPECT_EQ(rows(fit_survey + " --out fits --resume --hash-rows comments --where star==s0").size(),
            3U);
  write("all.csv", survey_table(2));
  EXPECT_EQ(rows(fit_survey + " --out fits --resume").size(), 3U);
}

TEST_F(ManyDataSets, ResumingTakesTheOptionsThatReadATable) {
  fs::create_directory(folder / "lc");
  write("lc/0.csv", light_curve(0).rows);
  write("lc/1.csv", "# \xE9toile\n" + light_curve(1).rows);
  write("lc/2.csv", light_curve(2).rows + "5,-7,1\n");
  write("lc/3.csv", light_curve(3).rows + "5,NA,1\n");
  const auto first = rows("run sinusoid --data-files lc --out fits --missing -7" + curve_priors, 3);
  EXPECT_TRUE(contains(first[1]["reasons"][0], "--encoding"));
  const Outcome outcome = tercet(
      "resume fits --encoding latin1 --missing -8 --drop-missing --header off --decimal point "
      "--summary-rows none --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err << outcome.out;
  const auto fitted = outcome.json()["data_sets"];
  EXPECT_EQ(fitted[0], first[0]);
  for (const auto& row : fitted) EXPECT_EQ(row["data"]["rows"], 30);
}

TEST_F(ManyDataSets, AMistakeInTheOptionsLosesNothing) {
  write("all.csv", survey_table(2));
  expect_refused(fit_survey + " --out fits --prior q=1", "no parameter 'q'");
  ASSERT_EQ(tercet(fit_survey + " --out fits").status, 0);
  const std::string table = read("fits/results.csv");
  expect_refused(fit_survey + " --out fits --overwrite --columns y=q",
                 "no data set could be fitted");
  EXPECT_EQ(read("fits/results.csv"), table);
  expect_refused("run sinusoid --group-by star", "--data FILE");
  expect_refused("run sinusoid --data all.csv --group-by id", "no column named 'id'");
  expect_refused(fit_survey + " --save-draws", "--out");
}

TEST_F(ManyDataSets, NamesStayText) {
  std::string text = "star,t,y,y_err\n";
  for (const char* name : {"../../up,", "=1+1,", "/abs,", "../,"})
    text += light_curve(1, name).rows;
  write("all.csv", text);
  const auto fitted = rows(fit_survey + " --out a/fits --save-draws");
  EXPECT_TRUE(contains(read("a/fits/results.csv"), "\n'=1+1,ok,"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "a"), {}), 1);
  for (const auto& row : fitted) {
    const fs::path saved = row.value("folder", "");
    EXPECT_EQ(saved.lexically_normal().parent_path(), "runs");
    EXPECT_TRUE(fs::exists(folder / "a/fits" / saved / "draws.csv"));
  }
}

TEST_F(ManyDataSets, FitsAHeadersModel) {
  write("mean.hpp",
        "#include <tercet/model.hpp>\nTERCET_MODEL(Mean, m) {\n"
        "m.observe(m.column(\"y\"), Normal(m.parameter(\"mu\", Normal(0, 1)), 1)); }\n");
  write("all.csv", "y,site\n1,a\n6,b\n2,a\n");
  setenv("TERCET_CACHE", (folder / "cache").c_str(), 1);
  const auto fitted = rows("run mean.hpp --data all.csv --group-by site");
  for (const auto& [k, exact] : {std::pair(0, 1.0), {1, 3.0}}) {
    const auto& mu = fitted[k]["parameters"]["mu"];
    EXPECT_NEAR(mu["mean"], exact, 4 * mu["mcse"].get<double>());
  }
}

TEST(ResultsTable, NoCellIsAFormula) {
  for (const auto& [text, cell] : {std::pair("s1", "s1"),
                                   {"-12.5", "-12.5"},
                                   {"J1200+05", "J1200+05"},
                                   {"-1+2", "'-1+2"},
                                   {"@SUM(1)", "'@SUM(1)"},
                                   {"\t=1", "\" '=1\""},
                                   {"a;=1", "\"a;'=1\""},
                                   {"a\n\"b\",", "\"a \"\"b\"\",\""}})
    EXPECT_EQ(text_cell(text), cell);
}

TEST(FolderName, IsOnePlainPartOfAPath) {
  EXPECT_EQ(folder_name("J12.5+3_b"), "J12.5+3_b");
  EXPECT_NE(folder_name("a/b"), folder_name("a b"));
  for (const std::string& name :
       {std::string(".."), {"."}, {""}, {"-rf"}, {"/etc"}, std::string(999, 'x')}) {
    const std::string safe = folder_name(name);
    EXPECT_EQ(safe.find('/'), safe.npos);
    EXPECT_TRUE(safe[0] != '.' && safe[0] != '-' && safe.size() < 100) << safe;
  }
}

}  // namespace
}  // namespace tercet
