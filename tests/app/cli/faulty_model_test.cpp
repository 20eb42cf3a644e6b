// Models that crash or hang.
#include "tests/app/cli/background.hpp"

namespace tercet {
namespace {

// From call number AFTER on it does as FAULT says. With HELPER, the main thread only waits.
constexpr const char* faulty_header = R"(#include <tercet/model.hpp>
#include <unistd.h>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <string>
[[gnu::noinline]] inline int recurse(volatile char* above) {
  volatile char frame[512] = {above[0]};
  return frame[1] == 0 ? recurse(frame) + frame[2] : 0;
}
inline void misbehave() {
  static std::atomic<long> calls = 0;
  if (!getenv("FAULT") || calls++ < atol(getenv("AFTER"))) return;
  if (getenv("HELPER") && gettid() == getpid()) return void(usleep(1000));
  const std::string fault = getenv("FAULT");
  volatile char zero = 0;
  if (fault == "pointer") *reinterpret_cast<volatile int*>(long{zero}) = 1;
  if (fault == "abort") abort();
  if (fault == "stack") recurse(&zero);
  if (fault == "exit") exit(0);
  if (fault == "throw") throw 1;
  if (fault == "slow") usleep(200);
  if (fault == "hang") for (fclose(fopen("hanging", "w"));;) pause();
}
TERCET_MODEL(Mean, m) {
  misbehave();
  m.observe(m.column("y"), Normal(m.parameter("mu", Normal(0, 1)), 1));
})";

class FaultyModel : public Background {
 protected:
  void SetUp() override {
    Background::SetUp();
    write("faulty.hpp", faulty_header);
    write("all.csv", "y,site\n1,a\n2,a\n");
  }

  pid_t start_with(const std::string& variables, const std::string& command) const {
    std::filesystem::remove(folder / "hanging");
    return start(command,
                 "ulimit -c 0 && ulimit -s 8192 && export TERCET_CACHE=$PWD/cache " + variables);
  }

  const std::string run = "run faulty.hpp --data all.csv --sampler nuts --threads 2 --seed 1";
};

TEST_F(FaultyModel, ACrashNamesTheModelOnAnyThread) {
  for (const auto& [fault, signal] :
       {std::pair("pointer", SIGSEGV), {"stack", SIGSEGV}, {"abort", SIGABRT}}) {
    for (const char* when : {"AFTER=0", "AFTER=200", "AFTER=200 HELPER=1"}) {
      const int status = wait_for(start_with(fmt::format("FAULT={} {}", fault, when), run));
      EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == signal) << fault << ' ' << when;
      EXPECT_TRUE(contains(read(".err"), "the model faulty.hpp crashed")) << fault << ' ' << when;
    }
  }
  for (const char* when : {"AFTER=0", "AFTER=200"}) {
    wait_for(start_with(fmt::format("FAULT=stack {}", when), run + " --group-by site"));
    EXPECT_TRUE(contains(read(".err"), "on the data set 'a', crashed"));
  }
  for (const auto& [fault, message] : {std::pair("exit", "called exit()"), {"throw", "threw"}}) {
    EXPECT_EQ(WEXITSTATUS(wait_for(start_with(fmt::format("FAULT={} AFTER=200", fault), run))), 1);
    EXPECT_TRUE(contains(read(".err"), message));
  }
}

TEST_F(FaultyModel, AHangEndsOnASignalOrAfterTheLimit) {
  const std::string hang = "FAULT=hang AFTER=200";
  for (const std::string options : {" --out fit", " --out fits --group-by site"}) {
    const pid_t child = start_with(hang, run + options);
    ASSERT_TRUE(await_file(child, "hanging")) << read(".err");
    kill(child, SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    kill(child, SIGTERM);
    const int status = wait_for(child);
    EXPECT_TRUE(WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM) << options;
  }
  EXPECT_EQ(wait_for(start_with("NO=FAULT", "resume fits")), 0) << read(".err");

  // A queue sends only one.
  const pid_t child = start_with(hang, "resume fit");
  ASSERT_TRUE(await_file(child, "hanging")) << read(".err");
  kill(child, SIGTERM);
  EXPECT_TRUE(WIFSIGNALED(wait_for(child)));
  EXPECT_TRUE(contains(read(".err"), "does not return"));

  EXPECT_EQ(WEXITSTATUS(wait_for(start_with(hang, "resume fit --max-seconds 3"))), 1);
  EXPECT_TRUE(contains(read(".err"), "the model faulty.hpp does not return"));
  EXPECT_EQ(wait_for(start_with("NO=FAULT", "resume fit --max-seconds 600")), 0) << read(".err");

  EXPECT_EQ(WEXITSTATUS(wait_for(start_with("FAULT=hang AFTER=0", run + " --max-seconds 1"))), 1);
  EXPECT_TRUE(contains(read(".err"), "the model faulty.hpp does not return"));

  // A slow model is not a hung one.
  EXPECT_EQ(WEXITSTATUS(wait_for(start_with("FAULT=slow AFTER=0", run + " --max-seconds 0.1"))), 3);
}

}  // namespace
}  // namespace tercet
