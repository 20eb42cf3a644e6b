#pragma once

#include <cmath>

#include "tests/app/cli/program.hpp"

namespace tercet {

// Runs the program on models' headers, with a cache of the test's own.
class Headers : public Program {
 protected:
  void SetUp() override {
    Program::SetUp();
    setenv("TERCET_CACHE", (folder / "cache").c_str(), 1);
    std::filesystem::create_directory_symlink(TERCET_SOURCE_DIR "/examples", folder / "examples");
  }

  // The body starts on line 3.
  void write_model(const std::string& name, const std::string& body,
                   const std::string& before = "") const {
    write(name,
          "#include <tercet/model.hpp>\n" + before + "TERCET_MODEL(Test, m) {\n" + body + "\n}\n");
  }

  static void expect_mean(const nlohmann::json& summary, const std::string& name, double exact,
                          double exact_error = 0) {
    const auto& found = summary.at("parameters").at(name);
    EXPECT_NEAR(found["mean"], exact, 4 * std::hypot(found["mcse"].get<double>(), exact_error))
        << name;
    EXPECT_LT(found["mcse"], 0.02 * found["sd"].get<double>()) << name;
  }
};

}  // namespace tercet
