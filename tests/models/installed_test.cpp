#include <map>
#include <sstream>

#include "tests/models/headers.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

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

  // The texts of all of a library's notices.
  std::string notices(const fs::path& library) const {
    std::string text;
    for (const auto& file : fs::recursive_directory_iterator(folder / library))
      if (file.is_regular_file()) text += read(file.path().lexically_relative(folder));
    return text;
  }

  void expect_notices(const fs::path& root) const {
    const std::string mit = "Permission is hereby granted";
    const std::string bsd = "Redistribution and use in source and binary forms";
    std::map<std::string, std::string> phrases = {
        {"CLI11", bsd},         {"Eigen", "Mozilla Public License Version 2.0"},
        {"fmt", mit},           {"libcsv", "TERMS AND CONDITIONS FOR COPYING"},
        {"nlohmann_json", mit}, {"utf8proc", mit},
        {"xsimd", bsd},         {"zlib", "Mark Adler"}};
    if (fs::exists(TERCET_BUILD_DIR "/cuda/card/libtercet_card.a"))
      phrases.insert({{"CCCL", "NVIDIA"}, {"CUDA_runtime", "NVIDIA"}});
    for (const auto& [library, phrase] : phrases)
      EXPECT_NE(notices(root / library).find(phrase), std::string::npos) << library;
  }

  // So it runs where they are not installed, and libcsv can be replaced, as the LGPL asks.
  void expect_own_libraries(const std::string& binary) const {
    ASSERT_TRUE(
        shell("env -u LD_LIBRARY_PATH ldd " + binary + " | grep -E 'lib(csv|fmt|utf8proc|z)[.]'"));
    const std::string found = read("log");
    EXPECT_NE(found.find("libcsv.so"), std::string::npos) << found;
    std::istringstream lines(found);
    for (std::string line; std::getline(lines, line);)
      EXPECT_NE(line.find("/moved/"), std::string::npos) << binary << line;
  }
};

TEST_F(Installed, ThePackageCarriesItsLibrariesAndTheirNotices) {
  expect_notices("moved/share/doc/tercet/licenses");
  expect_own_libraries("moved/bin/tercet");
  expect_own_libraries("moved/lib/libtercet.so");
}

// The wheel is the component "python".
TEST_F(Installed, TheWheelCarriesItsLibrariesAndTheirNotices) {
  if (!fs::exists(TERCET_BUILD_DIR "/python/tercet/lib")) GTEST_SKIP() << "needs TERCET_PYTHON";
  ASSERT_TRUE(shell("'" TERCET_CMAKE "' --install '" TERCET_BUILD_DIR
                    "' --component python --prefix first && mv first moved/wheel"));
  expect_notices("moved/wheel/tercet/licenses");
  EXPECT_NE(notices("moved/wheel/tercet/licenses/nanobind").find("Wenzel Jakob"),
            std::string::npos);
  expect_own_libraries("moved/wheel/tercet/lib/engine-*.so");
}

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
