// Device code must also compile at run time, where there is no standard library.
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <filesystem>
#include <string>
#include <vector>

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

// Compiles to machine code for sm_90.
testing::AssertionResult compiles(const std::string& source) {
  const char* options[] = {"--std=c++20",
                           "--device-as-default-execution-space",
                           "--gpu-architecture=sm_90",
                           "-I" TERCET_SOURCE_DIR,
                           "-I" TERCET_CURAND_INCLUDE_DIR,
                           "-I" TERCET_LIBCUDACXX_INCLUDE_DIR};
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "test.cu", 0, nullptr, nullptr);
  const bool built = nvrtcCompileProgram(program, std::size(options), options) == NVRTC_SUCCESS;
  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, '\0');
  nvrtcGetProgramLog(program, log.data());
  nvrtcDestroyProgram(&program);
  return testing::AssertionResult(built) << source << log.c_str();
}

TEST(Nvrtc, TakesEachHeaderOnItsOwn) {
  std::vector<fs::path> headers = model_headers();
  for (const fs::path& file : fs::recursive_directory_iterator(TERCET_SOURCE_DIR "/kernels")) {
    if (file.extension() == ".hpp") headers.push_back(file);
  }
  for (const fs::path& header : headers) EXPECT_TRUE(compiles(include_line(header)));
}

TEST(Nvrtc, RefusesTheStandardLibrary) { EXPECT_FALSE(compiles("#include <vector>\n")); }

}  // namespace
}  // namespace tercet
