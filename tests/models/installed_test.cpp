#include "tests/models/headers.hpp"

namespace tercet {
namespace {

class Installed : public Headers {
 protected:
  void SetUp() override {
    Headers::SetUp();
    ASSERT_TRUE(shell("'" TERCET_CMAKE "' --install '" TERCET_BUILD_DIR
                      "' --prefix first && mv first moved"));
  }

  testing::AssertionResult shell(const std::string& command) const {
    const int status =
        std::system(("cd '" + folder.string() + "' && (" + command + ") >log 2>&1").c_str());
    return testing::AssertionResult(status == 0) << read("log");
  }
};

TEST_F(Installed, TheProgramCompilesAModelOutsideTheCheckout) {
  ASSERT_TRUE(shell(
      "cp examples/line.* . && moved/bin/tercet run line.hpp --data line.csv --seed 1 --json"));
  const auto slope = nlohmann::json::parse(read("log"))["parameters"]["slope"];
  EXPECT_NEAR(slope["mean"], 2, 4 * slope["sd"].get<double>());  // The data were simulated with 2.
}

// The posterior is gamma with the shape 22 and the rate 4.5.
TEST_F(Installed, TheCmakePackageBuildsAUsersProgram) {
  ASSERT_TRUE(shell("'" TERCET_CMAKE
                    "' -S examples/own_program -B own -G Ninja -DCMAKE_BUILD_TYPE=Release "
                    "-DCMAKE_PREFIX_PATH=\"$PWD/moved\" && '" TERCET_CMAKE "' --build own"));
  ASSERT_TRUE(shell("own/own_program"));
  const double sd = std::sqrt(22) / 4.5;
  EXPECT_NEAR(std::stod(read("log").substr(7)), 22 / 4.5, 4 * sd / std::sqrt(20000));
}

}  // namespace
}  // namespace tercet
