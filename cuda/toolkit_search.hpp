// Where NVIDIA's libraries may lie. No path is fixed when Tercet is built.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tercet {

// The folders that exist, in the order in which to try them: those of CUDA_HOME and CUDA_PATH; of
// NVIDIA's wheels beside `own_file`, or in VIRTUAL_ENV or CONDA_PREFIX; of the nvcc on the PATH;
// and of /usr/local/cuda.
std::vector<std::filesystem::path> toolkit_folders(const std::filesystem::path& own_file);

struct LibraryFiles {
  // What it opens by name from its own folder, where the loader would not look.
  std::vector<std::string> companions;
  std::string library;
};

// The copies of one major version of a library such as "nvrtc". The last is a bare name, for the
// loader's own search.
std::vector<LibraryFiles> library_candidates(const std::vector<std::filesystem::path>& folders,
                                             std::string_view name, std::string_view companion,
                                             int major);

}  // namespace tercet
