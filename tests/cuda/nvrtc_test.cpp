// Device code must also compile at run time, where there is no standard library.
#include "cuda/nvrtc.hpp"

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "host/base/device.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

std::string include_line(const fs::path& header) {
  return "#include \"" + header.string() + "\"\n";
}

std::vector<fs::path> model_headers() {
  std::vector<fs::path> headers;
  for (const fs::path& folder : fs::directory_iterator(TERCET_SOURCE_DIR "/problems")) {
    if (fs::exists(folder / "model.hpp")) headers.push_back(folder / "model.hpp");
  }
  return headers;
}

// To machine code for sm_90, with none of the toolkit's headers.
testing::AssertionResult compiles(const std::string& source) {
  const GpuCode compiled = compile_for_gpu(source, {"-I" TERCET_SOURCE_DIR}, 90);
  return testing::AssertionResult(!compiled.code.empty()) << source << compiled.log;
}

TEST(Nvrtc, TakesEachHeaderOnItsOwn) {
  std::vector<fs::path> headers = model_headers();
  for (const fs::path& file : fs::recursive_directory_iterator(TERCET_SOURCE_DIR "/kernels")) {
    if (file.extension() == ".hpp") headers.push_back(file);
  }
  for (const fs::path& header : headers) EXPECT_TRUE(compiles(include_line(header)));
}

TEST(Nvrtc, RefusesTheStandardLibrary) { EXPECT_FALSE(compiles("#include <vector>\n")); }

TEST(Nvrtc, GivesPtxForACardThatItDoesNotKnow) {
  const std::string source = "__global__ void kernel() {}";
  EXPECT_TRUE(compile_for_gpu(source, {}, 90).code.starts_with("\177ELF"));
  EXPECT_NE(compile_for_gpu(source, {}, 99).code.find(".target sm_90"), std::string::npos);
  EXPECT_NE(compile_for_gpu(source, {}, 990).code.find(".target sm_1"), std::string::npos);
  EXPECT_THROW(compile_for_gpu(source, {}, 20), DeviceError);
}

}  // namespace
}  // namespace tercet
