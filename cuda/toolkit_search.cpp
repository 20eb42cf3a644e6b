#include "cuda/toolkit_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace tercet {
namespace {

namespace fs = std::filesystem;

// Sorted, and empty if the folder cannot be read.
std::vector<fs::path> entries_of(const fs::path& folder, std::string_view prefix = "") {
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; at != end; at.increment(error)) {
    if (at->path().filename().string().starts_with(prefix)) found.push_back(at->path());
  }
  std::ranges::sort(found);
  return found;
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// Empty if there is none.
fs::path nvcc_root() {
  std::istringstream folders(variable("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::error_code error;
    const fs::path nvcc = fs::canonical(fs::path(folder) / "nvcc", error);
    if (!error && folder.starts_with('/')) return nvcc.parent_path().parent_path();
  }
  return {};
}

class FolderList {
 public:
  void add_toolkit(const fs::path& root) {
    if (root.empty()) return;
    add(root / "lib64");
    add(root / "lib");
    for (const fs::path& target : entries_of(root / "targets")) add(target / "lib");
  }

  // CUDA 12 has a folder for each wheel, such as cuda_nvrtc, and CUDA 13 has cu13 for all.
  void add_wheels(const fs::path& site_packages) {
    for (const fs::path& wheel : entries_of(site_packages / "nvidia")) add(wheel / "lib");
  }

  void add_environment(const fs::path& root) {
    if (root.empty()) return;
    for (const fs::path& python : entries_of(root / "lib", "python"))
      add_wheels(python / "site-packages");
    add_toolkit(root);
  }

  std::vector<fs::path> take() { return std::move(folders_); }

 private:
  void add(const fs::path& folder) {
    std::error_code error;
    const fs::path real = fs::canonical(folder, error);
    if (!error && std::ranges::find(folders_, real) == folders_.end()) folders_.push_back(real);
  }

  std::vector<fs::path> folders_;
};

}  // namespace

std::vector<fs::path> toolkit_folders(const fs::path& own_file) {
  FolderList list;
  list.add_toolkit(variable("CUDA_HOME"));
  list.add_toolkit(variable("CUDA_PATH"));
  // Only these names count, since anyone may make a folder nvidia in a place such as /tmp.
  for (fs::path above = own_file; above.has_relative_path(); above = above.parent_path()) {
    if (above.filename() == "site-packages" || above.filename() == "dist-packages")
      list.add_wheels(above);
  }
  list.add_environment(variable("VIRTUAL_ENV"));
  list.add_environment(variable("CONDA_PREFIX"));
  list.add_toolkit(nvcc_root());
  list.add_toolkit("/usr/local/cuda");
  return list.take();
}

std::vector<LibraryFiles> library_candidates(const std::vector<fs::path>& folders,
                                             std::string_view name, std::string_view companion,
                                             int major) {
  const std::string file = fmt::format("lib{}.so.{}", name, major);
  std::vector<LibraryFiles> candidates;
  for (const fs::path& folder : folders) {
    if (std::error_code error; !fs::exists(folder / file, error)) continue;
    const std::vector<fs::path> beside =
        entries_of(folder, fmt::format("lib{}.so.{}", companion, major));
    candidates.push_back({{beside.begin(), beside.end()}, folder / file});
  }
  candidates.push_back({{}, file});
  return candidates;
}

}  // namespace tercet
