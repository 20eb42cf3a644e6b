// Reads what ptxas said during the build; see cmake/record-ptxas.
#include <gtest/gtest.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>

#include "kernels/ensemble.hpp"

namespace tercet {
namespace {

// A block that needs more registers than a multiprocessor has fails to launch.
TEST(Registers, SufficeForTheLargestEnsemble) {
  constexpr int registers_per_block = 65536;
  constexpr int granule = 8;
  constexpr int threads = EnsembleJob::max_walkers / 2;
  static_assert(threads <= 1024);
  int checked = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(TERCET_CUDA_BUILD_DIR)) {
    if (file.path().extension() != ".ptxas") continue;
    std::ifstream log(file.path());
    std::string kernel;
    for (std::string line; std::getline(log, line);) {
      if (line.find("Compiling entry function") != std::string::npos) kernel = line;
      int registers = 0;
      if (kernel.find("EnsembleJob") != std::string::npos &&
          std::sscanf(line.c_str(), "ptxas info : Used %d registers", &registers) == 1) {
        EXPECT_LE(registers, registers_per_block / threads / granule * granule) << kernel;
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 0) << "the build made no machine code for an ensemble";
}

}  // namespace
}  // namespace tercet
