#include "cuda/toolkit_search.hpp"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>

namespace tercet {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;

class ToolkitSearch : public testing::Test {
 protected:
  void SetUp() override {
    std::string pattern = fs::canonical(fs::temp_directory_path()) / "tercet-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    root = pattern;
    for (const char* name : {"CUDA_HOME", "CUDA_PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PATH"}) {
      const char* value = std::getenv(name);
      before_[name] = value != nullptr ? std::optional<std::string>(value) : std::nullopt;
      unsetenv(name);
    }
  }

  void TearDown() override {
    for (const auto& [name, value] : before_)
      value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
    fs::remove_all(root);
  }

  void touch(const std::string& file) const {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file).close();
  }

  void point(const char* variable, const std::string& folder) const {
    setenv(variable, (root / folder).c_str(), 1);
  }

  // The folders of the mock copies, in order.
  Names found(int major, const std::string& own_file = "bin/tercet") const {
    Names names;
    for (const LibraryFiles& files : candidates(major, own_file)) {
      if (files.library.starts_with(root.string()))
        names.push_back(fs::path(files.library).parent_path().lexically_relative(root));
    }
    return names;
  }

  std::vector<LibraryFiles> candidates(int major, const std::string& own_file) const {
    return library_candidates(toolkit_folders(root / own_file), "nvrtc", "nvrtc-builtins", major);
  }

  fs::path root;

 private:
  std::map<std::string, std::optional<std::string>> before_;
};

TEST_F(ToolkitSearch, TriesEveryPlaceInOrder) {
  const Names folders = {"home/lib64",
                         "path/targets/x86_64-linux/lib",
                         "own/site-packages/nvidia/cu13/lib",
                         "venv/lib/python3.12/site-packages/nvidia/cu13/lib",
                         "conda/lib",
                         "toolkit/lib"};
  for (const std::string& folder : folders) touch(folder + "/libnvrtc.so.13");
  touch("toolkit/bin/nvcc");
  fs::create_directory(root / "links");
  fs::create_symlink(root / "toolkit/bin/nvcc", root / "links/nvcc");
  point("CUDA_HOME", "home");
  point("CUDA_PATH", "path");
  point("VIRTUAL_ENV", "venv");
  point("CONDA_PREFIX", "conda");
  point("PATH", "absent:" + (root / "links").string());
  EXPECT_EQ(found(13, "own/site-packages/tercet/core.so"), folders);
}

TEST_F(ToolkitSearch, TakesTheWantedVersionWithItsBuiltins) {
  const std::string wheels = "venv/lib/python3.11/site-packages/nvidia/";
  touch(wheels + "cu13/lib/libnvrtc.so.13");
  touch(wheels + "cuda_nvrtc/lib/libnvrtc.so.12");
  touch(wheels + "cuda_nvrtc/lib/libnvrtc-builtins.so.12.8");
  touch(wheels + "cuda_nvrtc/lib/libnvrtc-builtins.alt.so.12.8");
  point("VIRTUAL_ENV", "venv");
  EXPECT_EQ(found(12), Names{wheels + "cuda_nvrtc/lib"});
  EXPECT_EQ(candidates(12, "").front().companions,
            Names{root / wheels / "cuda_nvrtc/lib/libnvrtc-builtins.so.12.8"});
}

TEST_F(ToolkitSearch, EndsWithTheLoadersOwnSearch) {
  touch("nvidia/cu13/lib/libnvrtc.so.13");  // Beside the program, but not among Python's packages.
  point("CUDA_HOME", "absent");
  EXPECT_EQ(found(13), Names{});
  EXPECT_EQ(candidates(13, "").back().library, "libnvrtc.so.13");
}

}  // namespace
}  // namespace tercet
