#include <fmt/core.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <map>
#include <thread>

#include "host/base/folder_lock.hpp"
#include "host/io/checkpoints/checkpoint_files.hpp"
#include "kernels/random.hpp"
#include "tests/app/cli/background.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

class Resume : public Background {
 protected:
  // Returns once the run has written so many checkpoints, or has ended.
  void await_checkpoint(pid_t child, const std::string& run, int number) const {
    for (siginfo_t ended = {}; ended.si_pid == 0 && last_checkpoint(run) < number;) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
  }

  int last_checkpoint(const std::string& run) const {
    int last = 0;
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder / run / "checkpoints", absent)) {
      if (entry.path().extension() == ".bin")
        last = std::max(last, std::stoi(entry.path().filename().string().substr(2)));
    }
    return last;
  }

  static std::string checkpoint(const std::string& run, int number) {
    return fmt::format("{}/checkpoints/1-{:06}.bin", run, number);
  }

  // The hash of each file, without the summary's timings.
  std::map<std::string, std::size_t> result_of(const std::string& run) const {
    std::map<std::string, std::size_t> hashes;
    for (const auto& entry : fs::directory_iterator(folder / run)) {
      const std::string name = entry.path().filename();
      if (name == "checkpoints") continue;
      std::string text = read(fmt::format("{}/{}", run, name));
      if (name == "summary.json") {
        auto summary = nlohmann::json::parse(text);
        summary.erase("seconds");
        summary.erase("threads");
        text = summary.dump();
      }
      hashes[name] = std::hash<std::string>()(text);
    }
    return hashes;
  }

  nlohmann::json resume_fixture(const fs::path& file, const std::string& options) const {
    const std::string name = file.stem();
    fs::create_directories(folder / name / "checkpoints");
    fs::copy(file, folder / checkpoint(name, 1));
    // A mark in each stage's count of calls shows that the stage was restored, and not made again.
    constexpr i64 mark = 1'000'000'000;
    CheckpointFiles files(folder / name);
    Checkpoint stored = files.read({});
    for (Record& stage : stored.stages.parts) stage.find("calls")->integers.at(0) += mark;
    files.write(stored.origin, stored.stages);
    const Outcome outcome = tercet(fmt::format("resume {} {} --json", name, options));
    EXPECT_EQ(outcome.status, 0) << name << outcome.err << outcome.out;
    auto json = outcome.json();
    EXPECT_EQ(json["likelihood_calls"].get<i64>() / mark, std::ssize(stored.stages.parts)) << name;
    return json;
  }
};

// bench/long_runs.py makes a hundred such kills.
TEST_F(Resume, AfterAKillGivesTheSameFiles) {
  Random random(1, Purpose::resample, 0, 0);
  const int signals[] = {SIGKILL, SIGINT, SIGTERM};
  fs::copy(TERCET_SOURCE_DIR "/tests/data/format-1-gibbs/data.csv", folder);
  int kills = 0;
  for (const char* model : {"lcdm --sampler nuts --ess 5000", "wcdm --sampler ensemble --ess 2000",
                            "sinusoid --live-points 500 --ess 5000", "sinusoid --sampler grid",
                            "linear --data data.csv --family lasso --ess 3000"}) {
    const std::string run = fmt::format("run {} --seed 5 --checkpoint-seconds 0.002", model);
    ASSERT_EQ(tercet(run + " --out whole --overwrite").status, 0) << model;
    fs::remove_all(folder / "cut");
    for (const std::string& command : {run + " --out cut", std::string("resume cut --threads 1")}) {
      const int number = last_checkpoint("cut") + 1 + random.below(3);
      const pid_t child = start(command);
      await_checkpoint(child, "cut", number);
      std::this_thread::sleep_for(std::chrono::microseconds(random.below(3000)));
      kill(child, signals[kills++ % 3]);
      wait_for(child);
    }
    EXPECT_EQ(tercet("resume cut").status, 0) << model;
    EXPECT_EQ(result_of("cut"), result_of("whole")) << model;
  }
}

TEST_F(Resume, ASignalSavesTheRunAndEndsItByThatSignal) {
  for (const int signal : {SIGINT, SIGTERM}) {
    fs::remove_all(folder / "fit");
    // It would take many seconds, and no timer is due.
    const pid_t child =
        start("run lcdm --warmup 2e5 --chains 32 --checkpoint-seconds 1e6 --out fit");
    clockid_t clock = 0;
    ASSERT_EQ(clock_getcpuclockid(child, &clock), 0);
    for (timespec used = {}; used.tv_sec == 0 && used.tv_nsec < 300'000'000;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      ASSERT_EQ(clock_gettime(clock, &used), 0);
      ASSERT_EQ(waitpid(child, nullptr, WNOHANG), 0) << read(".err");
    }
    kill(child, signal);
    const int status = wait_for(child);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal) << status;
    EXPECT_TRUE(contains(read(".err"), "tercet resume fit"));
    EXPECT_EQ(last_checkpoint("fit"), 2);
    EXPECT_TRUE(contains(tercet("run lcdm --out fit").err, "unfinished run"));
  }
}

TEST_F(Resume, ExtendsAFinishedRunAndRemembersTheNewGoal) {
  summary("lcdm --sampler nuts --ess 1000 --out fit");
  const std::string first = read("fit/draws.csv");
  const Outcome longer = tercet("resume fit --ess 30000 --json");
  ASSERT_EQ(longer.status, 0) << longer.err;
  EXPECT_GE(longer.json()["parameters"]["Om"]["ess_bulk"], 30000);
  EXPECT_TRUE(read("fit/draws.csv").starts_with(first.substr(0, first.find("\n1,0,"))));
  EXPECT_EQ(tercet("resume fit --json").json()["settings"]["ess"], 30000);
  EXPECT_TRUE(contains(tercet("resume fit --draws 5000").out, "5000 draws"));
}

TEST_F(Resume, GoesOnPastALimitFromAnyFolder) {
  fs::create_directories(folder / "project");
  fs::copy(TERCET_SOURCE_DIR "/problems/supernovae/reference.csv", folder / "project/data.csv");
  const std::string run = "run lcdm --data data.csv --sampler nested --seed 2 ";
  wait_for(start(run + "--max-calls 1e9 --out ../whole", "cd project"));
  wait_for(start(run + "--max-calls 70000 --out fit", "cd project"));
  EXPECT_EQ(tercet("resume project/fit --max-calls 80000").status, 3);
  fs::rename(folder / "project", folder / "moved");
  EXPECT_EQ(tercet("resume moved/fit --max-calls 1e9").status, 0);
  EXPECT_EQ(result_of("moved/fit"), result_of("whole"));
}

TEST_F(Resume, RefusesChangedInputs) {
  const std::string table = "z,mu,mu_err\n0.1,38.3,0.1\n0.5,42.2,0.1\n1,44.1,";
  write("data.csv", table + "0.2\n");
  const std::string run = "lcdm --data data.csv --sampler nuts --ess 500 --out fit --resume";
  summary(run);
  const auto before = result_of("fit");
  const auto refusal = [&](const std::string& command) {
    const Outcome outcome = tercet(command);
    EXPECT_EQ(outcome.status, 2) << command;
    return outcome.err;
  };
  EXPECT_TRUE(contains(refusal("run " + run + " --seed 2"), "--seed changed"));
  EXPECT_TRUE(contains(refusal("run " + run + " --max-depth 5"), "--max-depth changed"));
  EXPECT_TRUE(contains(refusal("run " + run + " --prior 'H0=uniform(55,86)'"), "priors changed"));
  write("data.csv", table + "0.21\n");
  EXPECT_TRUE(contains(refusal("resume fit"), "data changed"));
  write("data.csv", "# The same numbers.\n" + table + "0.20\n");
  EXPECT_EQ(tercet("run " + run).status, 0);
  EXPECT_EQ(result_of("fit"), before);
  fs::rename(folder / "data.csv", folder / "moved.csv");
  EXPECT_TRUE(contains(refusal("resume fit"), "--resume"));
  EXPECT_TRUE(contains(refusal("resume nowhere"), "no checkpoint"));
}

TEST_F(Resume, FallsBackFromADamagedCheckpointAndKeepsIt) {
  summary("wcdm --live-points 200 --ess 2000 --out whole");
  tercet("run wcdm --live-points 200 --ess 2000 --seed 1 --max-calls 15000 --out fit");
  const int last = last_checkpoint("fit");
  const std::string damaged = read(checkpoint("fit", last)).substr(0, 4096);
  write(checkpoint("fit", last), damaged);
  const Outcome outcome = tercet("resume fit --max-calls 1e9 --checkpoint-seconds 0");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(contains(outcome.err, checkpoint("fit", last) + " is damaged"));
  EXPECT_EQ(read("fit/draws.csv"), read("whole/draws.csv"));
  EXPECT_EQ(read(checkpoint("fit", last)), damaged);

  for (const int number : {last_checkpoint("fit"), last_checkpoint("fit") - 1}) {
    std::string bytes = read(checkpoint("fit", number));
    bytes[bytes.size() / 2] ^= 1;
    write(checkpoint("fit", number), bytes);
  }
  const Outcome refused = tercet("resume fit");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(contains(refused.err, "checksum"));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder / "fit/checkpoints"), {}), 3);
}

// A limit on the size of files fails a write just as a full disk does. It is in blocks of 512 or
// 1,024 bytes: room for the new draws, but not for their statistics.
TEST_F(Resume, AFullDiskLosesNothing) {
  summary("lcdm --sampler nested --ess 2000 --live-points 100 --out fit");
  const auto before = result_of("fit");
  const std::string run = "run wcdm --classic --draws 500 --seed 1 --overwrite --out ";
  for (const char* blocks : {"8", "190"}) {
    const int status =
        wait_for(start(run + "fit", fmt::format("trap '' XFSZ && ulimit -f {}", blocks)));
    EXPECT_EQ(WEXITSTATUS(status), 1);
    EXPECT_TRUE(contains(read(".err"), "could not write"));
    EXPECT_EQ(result_of("fit"), before);
  }
  const int status = tercet(run + "whole").status;
  EXPECT_EQ(tercet("resume fit").status, status);
  EXPECT_EQ(result_of("fit"), result_of("whole"));
}

TEST_F(Resume, FinishesAReplacementThatAKillCutShort) {
  summary("lcdm --sampler nuts --ess 500 --out new");
  summary("wcdm --live-points 100 --ess 500 --out fit");
  fs::copy(folder / "new", folder / "fit/.written");
  EXPECT_EQ(tercet("run lcdm --out fit").status, 2);
  EXPECT_EQ(result_of("fit"), result_of("new"));
}

TEST_F(Resume, OneProcessAtATimeWritesAFolder) {
  summary("lcdm --sampler nuts --ess 500 --out fit");
  const FolderLock lock(folder / "fit");
  for (const char* command : {"resume fit", "run wcdm --out fit --overwrite"}) {
    const Outcome outcome = tercet(command);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_TRUE(contains(outcome.err, "another run is writing"));
  }
}

TEST_F(Resume, OverwritingSparesTheUsersFiles) {
  write("results.csv", "mine");
  fs::copy(TERCET_SOURCE_DIR "/problems/supernovae/reference.csv", folder / "draws.csv");
  const Outcome outcome = tercet("run lcdm --data draws.csv --out . --overwrite");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.err, "would replace the input"));
  summary("lcdm --sampler nuts --ess 500 --out . --overwrite");
  EXPECT_EQ(read("results.csv"), "mine");
}

TEST_F(Resume, BadOptionsLeaveTheFolderFree) {
  EXPECT_EQ(tercet("run lcdm --walkers 7 --out fit").status, 2);
  summary("lcdm --walkers 8 --ess 500 --out fit");
}

// Every later version must resume these as they are. Each is a run of lcdm that --max-calls
// stopped.
TEST_F(Resume, Format1CheckpointsGoOnInAnotherBuild) {
  const auto exact =
      nlohmann::json::parse(std::ifstream(TERCET_SOURCE_DIR "/tests/data/exact.json"));
  int count = 0;
  for (const auto& entry :
       fs::directory_iterator(TERCET_SOURCE_DIR "/tests/data/format-1-checkpoints")) {
    const std::string name = entry.path().stem();
    const auto json = resume_fixture(entry.path(), "--max-calls 1e12");
    EXPECT_TRUE(contains(json["notes"].dump(), "was saved by Tercet 0.1.0"));
    const auto om = json["parameters"]["Om"];
    EXPECT_NEAR(om["mean"], exact["lcdm"]["parameters"]["Om"]["mean"], 4 * om["mcse"].get<double>())
        << name;
    ++count;
  }
  EXPECT_EQ(count, 8);
}

// Each is a short run that finished.
TEST_F(Resume, Format1GibbsCheckpointsGoOn) {
  const fs::path fixtures = TERCET_SOURCE_DIR "/tests/data/format-1-gibbs";
  fs::copy(fixtures / "data.csv", folder);
  for (const auto& [name, options] :
       {std::pair("normal.bin", "--predictors x2,x3"),
        {"tall-lasso.bin", "--predictors x2,x3 --family lasso"},
        {"tall-horseshoe.bin", "--predictors x2,x3,x4 --family horseshoe"},
        {"wide-thinned.bin", "--family lasso --prior 'sigma2=invgamma(3,3)'"}}) {
    const auto resumed = resume_fixture(fixtures / name, "--ess 4000")["parameters"]["beta[x3]"];
    const auto fresh = tercet(std::string("run linear --data data.csv --seed 2 --json ") + options)
                           .json()["parameters"]["beta[x3]"];
    EXPECT_NEAR(resumed["mean"], fresh["mean"],
                4 * std::hypot(resumed["mcse"].get<double>(), fresh["mcse"].get<double>()))
        << name;
  }
}

}  // namespace
}  // namespace tercet
