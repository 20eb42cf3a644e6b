// Results that replace one another, and data sets whose files have moved.
#include <sys/stat.h>

#include <map>
#include <set>

#include "tests/app/cli/background.hpp"
#include "tests/app/many/light_curves.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

class Replacement : public Background {
 protected:
  void succeed(const std::string& command) const {
    const Outcome outcome = tercet(command);
    ASSERT_EQ(outcome.status, 0) << command << '\n' << outcome.err;
  }

  bool has(const std::string& name) const { return fs::exists(folder / name); }

  void write_in_new_folder(const fs::path& name, const std::string& text) const {
    fs::create_directories(folder / name.parent_path());
    write(name, text);
  }

  // The contents of each file, but for those in the hidden folders of work in progress.
  std::map<fs::path, std::string> files_in(const std::string& name) const {
    std::map<fs::path, std::string> files;
    for (const auto& entry : fs::recursive_directory_iterator(folder / name)) {
      const fs::path file = entry.path().lexically_relative(folder);
      if (entry.is_regular_file() && file.string().find("/.") == std::string::npos)
        files[file] = read(file);
    }
    return files;
  }

  void write_curves() const {
    for (const int k : {0, 1, 2})
      write_in_new_folder(fmt::format("lc/{}.csv", k), light_curve(k).rows);
  }

  const std::string single = "run lcdm --ess 500 --sampler nuts";
  const std::string survey = fit_survey + " --seed 1 --save-draws --out fit";
  const std::string fit_files = "run sinusoid --seed 1 --out fit" + curve_priors + " --data-files ";
};

TEST_F(Replacement, TakesExportsAndFiguresButNoFileOfTheUsers) {
  write("all.csv", survey_table(2));
  succeed(single + " --seed 1 --out one");
  succeed(single + " --seed 2 --out two");
  for (const std::string& command :
       {single + " --seed 4 --out fit", survey, std::string("merge one two --out fit")}) {
    fs::remove_all(folder / "fit");
    succeed(single + " --seed 3 --out fit");
    succeed("export fit");
    // "dHdv" is "two" in base 64.
    write_in_new_folder("fit/figures/report.html",
                        R"(<div class="tercet x"><img src="data:image/png;base64,dHdv">)");
    write("fit/figures/fit.png", "two");
    const std::set<std::string> own = {"fit/figures/corner.png", "fit/export/stan/notes.txt",
                                       "fit/runs/log.txt"};
    for (const std::string& file : own) write_in_new_folder(file, "mine");
    succeed("resume fit");
    EXPECT_TRUE(has("fit/export/getdist") && has("fit/figures/fit.png"))
        << "the result is the same";
    succeed(command + " --overwrite");
    for (const char* stale :
         {"export/getdist", "export/stan/run_1.csv", "figures/fit.png", "figures/report.html"})
      EXPECT_FALSE(has(std::string("fit/") + stale)) << command << ' ' << stale;
    for (const std::string& file : own) EXPECT_EQ(read(file), "mine") << command << ' ' << file;
  }
}

TEST_F(Replacement, TakesTheRunsOfDataSetsButNoRunOfTheUsers) {
  write("all.csv", survey_table(3));
  succeed(survey);
  succeed("export fit/runs/s2 getdist");
  succeed(single + " --seed 1 --out fit/runs/mine");
  write("fit/runs/s0/notes.txt", "mine");
  const std::string draws = read("fit/runs/s0/draws.csv");
  const Outcome refused = tercet(
      "run linear --data fit/runs/s1/draws.csv --response f --predictors a --out fit --overwrite");
  EXPECT_TRUE(contains(refused.err, "would replace the input"));

  succeed(survey + " --overwrite --ess 500 --where star!=s2");
  EXPECT_FALSE(has("fit/runs/s2") || has("fit/.replacement"));
  EXPECT_LT(read("fit/runs/s0/draws.csv").size(), draws.size());
  EXPECT_TRUE(contains(tercet("resume fit").out, "2 ok"));

  write("fit/rows.jsonl", "");  // As if a kill had come before the rows.
  succeed(single + " --seed 1 --out fit --overwrite");
  EXPECT_FALSE(has("fit/runs/s1") || has("fit/runs/s0/draws.csv") || has("fit/results.csv"));
  EXPECT_TRUE(has("fit/runs/mine/draws.csv") && has("fit/runs/s0/notes.txt"));
}

// The program waits at a data set that is a pipe, with the others fitted.
TEST_F(Replacement, ThatIsKilledLeavesTheOldResultWholeAndCanBeResumed) {
  write_curves();
  for (const std::string& old : {single + " --seed 1 --out fit", fit_files + "lc --save-draws"}) {
    fs::remove_all(folder / "fit");
    succeed(old);
    const auto before = files_in("fit");
    ASSERT_EQ(mkfifo((folder / "last.csv").c_str(), 0600), 0);
    const pid_t child =
        start(fit_files + "lc/0.csv last.csv --save-draws --ess 600 --threads 1 --overwrite");
    ASSERT_TRUE(await_file(child, "fit/.replacement/rows.jsonl")) << read(".err");
    kill(child, SIGKILL);
    wait_for(child);
    EXPECT_EQ(files_in("fit"), before);

    fs::remove(folder / "last.csv");
    write("last.csv", light_curve(3).rows);
    EXPECT_TRUE(contains(tercet("resume fit").out, "2 ok"));
    EXPECT_TRUE(contains(read("fit/results.csv"), "\nlast.csv,ok,"));
    EXPECT_EQ(std::distance(fs::directory_iterator(folder / "fit/runs"), {}), 2);
    EXPECT_FALSE(has("fit/summary.json"));
    fs::remove(folder / "last.csv");
  }
}

TEST_F(Replacement, ThatIsKilledAmongItsRenamesIsFinishedByResuming) {
  write("all.csv", survey_table(2));
  succeed(survey);
  const std::string table = read("fit/results.csv");
  fs::rename(folder / "fit", folder / "new");
  succeed(single + " --seed 1 --out fit");
  fs::rename(folder / "new", folder / "fit/.written");
  succeed("resume fit");
  EXPECT_EQ(read("fit/results.csv"), table);
  EXPECT_TRUE(has("fit/runs/s1/draws.csv") && !has("fit/draws.csv"));
}

TEST_F(Replacement, AFileThatHasGoneKeepsItsRow) {
  for (const char* files : {"lc", "lc/0.csv lc/1.csv lc/2.csv"}) {
    for (const char* gone : {"lc/0.csv", "lc/1.csv"}) {
      write_curves();
      succeed(fit_files + files + " --overwrite");
      const std::string table = read("fit/results.csv");
      fs::remove(folder / gone);
      for (const std::string& command :
           {std::string("resume fit"), fit_files + "lc/*.csv --resume"}) {
        const Outcome outcome = tercet(command);
        EXPECT_EQ(outcome.status, 0) << outcome.err;
        EXPECT_TRUE(contains(outcome.err, fmt::format("'{}' is no longer among the inputs", gone)));
        EXPECT_EQ(read("fit/results.csv"), table) << files << ' ' << command;
      }
    }
  }
}

TEST_F(Replacement, AListedFileThatHasGoneKeepsItsRow) {
  write_curves();
  write("lc/list.txt", "2.csv\n1.csv\n0.csv\n");
  succeed("run sinusoid --seed 1 --out fit --data-list lc/list.txt" + curve_priors);
  const std::string table = read("fit/results.csv");
  fs::remove(folder / "lc/1.csv");
  succeed("resume fit");
  EXPECT_EQ(read("fit/results.csv"), table);
}

TEST_F(Replacement, AFileThatHasMovedTakesItsRowAlong) {
  write_curves();
  auto expected = tercet(fit_files + "lc --json").json()["data_sets"];
  fs::rename(folder / "lc", folder / "moved");
  fs::rename(folder / "moved/2.csv", folder / "moved/9.csv");
  EXPECT_TRUE(
      contains(tercet(fit_files + "moved --resume --sampler nested").err, "--sampler changed"));
  expected[0]["data_set"] = "moved/0.csv";
  expected[1]["data_set"] = "moved/1.csv";
  expected[2]["data_set"] = "moved/9.csv";
  EXPECT_EQ(tercet(fit_files + "moved --resume --json").json()["data_sets"], expected);
  EXPECT_TRUE(contains(tercet("resume fit --ess 700").out, "on 3 data sets"));
}

}  // namespace
}  // namespace tercet
