// Device code must also compile at run time, where there is no standard library.
#include <cxxabi.h>
#include <gtest/gtest.h>
#include <nvrtc.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <typeinfo>
#include <vector>

#include "host/backend.hpp"
#include "problems/registry.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

std::string demangled(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name.get();
}

template <class... Types>
std::vector<std::string> type_names(const std::variant<Types...>* /*list*/) {
  return {demangled(typeid(Types))...};
}

const std::vector<std::string> job_types = type_names(static_cast<AnyJob*>(nullptr));
const std::vector<std::string> model_types = type_names(static_cast<AnyModel*>(nullptr));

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

// Compiles to machine code for sm_90, with the named kernels instantiated.
testing::AssertionResult compiles(const std::string& source,
                                  const std::vector<std::string>& kernels = {}) {
  const char* options[] = {"--std=c++20",
                           "--device-as-default-execution-space",
                           "--gpu-architecture=sm_90",
                           "-I" TERCET_SOURCE_DIR,
                           "-I" TERCET_CURAND_INCLUDE_DIR,
                           "-I" TERCET_LIBCUDACXX_INCLUDE_DIR};
  nvrtcProgram program = nullptr;
  nvrtcCreateProgram(&program, source.c_str(), "test.cu", 0, nullptr, nullptr);
  for (const std::string& kernel : kernels) nvrtcAddNameExpression(program, kernel.c_str());
  bool built = nvrtcCompileProgram(program, std::size(options), options) == NVRTC_SUCCESS;
  for (const std::string& kernel : kernels) {
    const char* symbol = nullptr;
    built = built && nvrtcGetLoweredName(program, kernel.c_str(), &symbol) == NVRTC_SUCCESS;
  }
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

class NvrtcModel : public testing::TestWithParam<std::string> {};

TEST_P(NvrtcModel, FusesWithEveryJob) {
  std::string source = include_line("cuda/run_job.cuh") + include_line("kernels/model/kernel.hpp");
  for (const fs::path& header : model_headers()) source += include_line(header);
  std::vector<std::string> kernels = job_types;
  for (std::string& kernel : kernels) {
    kernel.insert(0, "tercet::run_job<").append(", ").append(GetParam()).append(">");
  }
  EXPECT_TRUE(compiles(source, kernels)) << GetParam();
}

INSTANTIATE_TEST_SUITE_P(, NvrtcModel, testing::ValuesIn(model_types));

}  // namespace
}  // namespace tercet
