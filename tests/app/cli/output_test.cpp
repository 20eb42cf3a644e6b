// Standard output that cannot be written to.
#include "tests/app/cli/background.hpp"

namespace tercet {
namespace {

class FailedOutput : public Background {
 protected:
  int status_of(const std::string& arguments) const {
    const std::string command =
        fmt::format("cd '{}' && '{}' {} 2>.err", folder.string(), TERCET_PROGRAM, arguments);
    const int status = std::system(command.c_str());
    return WEXITSTATUS(status);
  }
};

TEST_F(FailedOutput, IsAFailureOfEveryCommand) {
  write("all.csv", "y,x,site\n1,1,a\n2,3,a\n4,4,a\n3,7,a\n");
  summary("lcdm --ess 500 --out one");
  ASSERT_EQ(tercet("run lcdm --ess 500 --seed 2 --out two").status, 0);
  for (const char* command :
       {"run lcdm --ess 500", "run lcdm --ess 500 --json", "resume one", "merge one two",
        "bayes one two", "loo one two", "table one", "export one getdist", "diagnose one/draws.csv",
        "devices", "--help", "--version",
        "run linear --data all.csv --group-by site --predictors x"}) {
    for (const char* output : {">/dev/full", ">&-"}) {
      EXPECT_EQ(status_of(fmt::format("{} {}", command, output)), 1) << command << output;
      EXPECT_TRUE(contains(read(".err"), "could not write to standard output"))
          << command << output;
    }
  }
}

// The summary is longer than stdio's buffer, so that the print itself fails.
TEST_F(FailedOutput, LosesNoResult) {
  std::string table = "y,label\n";
  for (int row = 0; row < 200; ++row) table += fmt::format("{},L{}\n", row % 7, row % 50);
  write("data.csv", table);
  const std::string run = "run linear --data data.csv --ess 400 --json";
  EXPECT_EQ(status_of(run + " --out full >/dev/full"), 1);
  EXPECT_EQ(status_of(run + " --out closed >&-"), 1);
  EXPECT_EQ(status_of("merge full closed --json --out merged >/dev/full"), 1);
  status_of(run + " --out piped 2>.err | true");
  for (const std::string name : {"full", "closed", "merged", "piped"})
    EXPECT_GT(read(name + "/summary.json").size(), std::size_t{BUFSIZ}) << name;
}

}  // namespace
}  // namespace tercet
