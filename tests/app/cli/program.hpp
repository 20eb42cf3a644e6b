// Runs the real program, in a folder of the test's own.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <string>

namespace tercet {

struct Outcome {
  int status;
  std::string out;
  std::string err;

  nlohmann::json json() const { return nlohmann::json::parse(out); }
};

inline testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "no '" << part << "' in:\n" << text;
}

class Program : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = testing::TempDir() + "tercet-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    folder = pattern;
  }

  void TearDown() override {
    if (!folder.empty()) std::filesystem::remove_all(folder);
  }

  Outcome tercet(const std::string& arguments) const {
    const std::string command =
        "cd '" + folder.string() + "' && '" TERCET_PROGRAM "' " + arguments + " >.out 2>.err";
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }

  // The summary of a run that must be sound.
  nlohmann::json summary(const std::string& arguments) const {
    const Outcome outcome = tercet("run --seed 1 --json " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err << outcome.out;
    return outcome.json();
  }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name) << text;
  }

  std::string read(const std::string& name) const {
    std::ostringstream text;
    text << std::ifstream(folder / name).rdbuf();
    return text.str();
  }

  std::filesystem::path folder;
};

}  // namespace tercet
