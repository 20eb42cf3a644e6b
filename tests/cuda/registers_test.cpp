// Reads what ptxas said during the build; see cmake/record-ptxas.
#include <gtest/gtest.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <variant>
#include <vector>

#include "kernels/jobs.hpp"

namespace tercet {
namespace {

struct KernelResources {
  std::string name;  // Mangled.
  int registers = 0;
  int spilled_bytes = 0;
};

std::vector<KernelResources> compiled_kernels() {
  std::vector<KernelResources> kernels;
  for (const auto& file : std::filesystem::recursive_directory_iterator(TERCET_CUDA_BUILD_DIR)) {
    if (file.path().extension() != ".ptxas") continue;
    std::ifstream log(file.path());
    for (std::string line; std::getline(log, line);) {
      if (line.find("Compiling entry function") != std::string::npos) kernels.push_back({line});
      if (kernels.empty()) continue;
      std::sscanf(line.c_str(), "ptxas info : Used %d registers", &kernels.back().registers);
      int bytes = 0;
      std::sscanf(line.c_str(), " %*d bytes stack frame, %d bytes spill stores", &bytes);
      kernels.back().spilled_bytes += bytes;
    }
  }
  return kernels;
}

// A block that needs more registers than a multiprocessor has fails to launch.
TEST(Registers, SufficeForTheLargestEnsemble) {
  constexpr int registers_per_block = 65536;
  constexpr int granule = 8;
  constexpr int threads = EnsembleJob::max_walkers / 2;
  static_assert(threads <= 1024);
  int checked = 0;
  for (const KernelResources& kernel : compiled_kernels()) {
    if (kernel.name.find("run_job") == std::string::npos ||
        kernel.name.find("EnsembleJob") == std::string::npos) {
      continue;
    }
    EXPECT_GT(kernel.registers, 0) << kernel.name;
    EXPECT_LE(kernel.registers, registers_per_block / threads / granule * granule) << kernel.name;
    ++checked;
  }
  EXPECT_GT(checked, 0) << "the build made no machine code for an ensemble";
}

TEST(Registers, HoldAllOfEveryKernelThatKnowsNoModel) {
  std::size_t steps = 0;
  for (const KernelResources& kernel : compiled_kernels()) {
    if (kernel.name.find("BuiltInKernel") != std::string::npos) continue;
    EXPECT_EQ(kernel.spilled_bytes, 0) << kernel.name;
    steps += kernel.name.find("4StepI") != std::string::npos ? 1 : 0;
  }
  EXPECT_GE(steps, std::variant_size_v<JobList<std::variant>>);
}

}  // namespace
}  // namespace tercet
