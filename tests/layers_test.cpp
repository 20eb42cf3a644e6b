// A folder includes only the layers before it. docs/internals/architecture.md gives the reasons.
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <string>
#include <vector>

namespace {

namespace fs = std::filesystem;

// Those in one row may include each other.
const std::vector<std::vector<std::string>> layers = {{"kernels/"},
                                                      {"host/base/"},
                                                      {"host/stats/"},
                                                      {"host/cpu/", "cuda/"},
                                                      {"host/io/"},
                                                      {"host/models/"},
                                                      {"problems/"},
                                                      {"host/samplers/"},
                                                      {"host/inference/"},
                                                      {"host/app/"},
                                                      {"tercet/", "python/", "bench/"}};

// A built-in model's definition follows the rules of kernels/, so that devices can compile it in.
bool is_model_definition(const std::string& path) {
  return path == "tercet/model.hpp" || path == "problems/registry.hpp" ||
         path.starts_with("problems/linear/") ||
         (path.starts_with("problems/") &&
          (path.ends_with("/model.hpp") || path.ends_with("/distance_fit.hpp")));
}

int layer_of(const std::string& path) {
  if (is_model_definition(path)) return 0;
  // The library's own source implements the header that its users include.
  if (path.starts_with("host/app/library/")) return static_cast<int>(layers.size()) - 1;
  for (std::size_t layer = 0; layer < layers.size(); ++layer) {
    for (const std::string& folder : layers[layer]) {
      if (path.starts_with(folder)) return static_cast<int>(layer);
    }
  }
  return -1;
}

// Such as "nested", or empty for what all samplers share.
std::string sampler_of(const std::string& path) {
  const std::string top = "host/samplers/";
  const std::size_t end = path.find('/', top.size());
  if (!path.starts_with(top) || end == std::string::npos) return "";
  return path.substr(top.size(), end - top.size());
}

bool may_include(const std::string& file, const std::string& included) {
  const bool reaches_into_a_sampler = file.starts_with("host/samplers/") &&
                                      !sampler_of(included).empty() &&
                                      sampler_of(included) != sampler_of(file);
  return layer_of(included) <= layer_of(file) && !reaches_into_a_sampler;
}

TEST(Layers, TheRuleRefusesWhatItShould) {
  EXPECT_TRUE(may_include("host/app/cli/cli.cpp", "host/base/hash.hpp"));
  EXPECT_FALSE(may_include("host/base/hash.cpp", "host/stats/judge.hpp"));
  EXPECT_FALSE(may_include("host/samplers/grid/run.cpp", "host/samplers/nested/run.hpp"));
}

TEST(Layers, EveryIncludeIsInOrder) {
  const fs::path root = TERCET_SOURCE_DIR;
  const std::string start = "#include \"";
  int includes = 0;
  for (const char* top : {"kernels", "host", "cuda", "problems"}) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root / top)) {
      const std::string file = fs::relative(entry.path(), root);
      if (!entry.is_regular_file() || file.ends_with(".txt") || file.ends_with(".csv")) continue;
      ASSERT_GE(layer_of(file), 0) << file << " is in no layer";
      std::ifstream text(entry.path());
      for (std::string line; std::getline(text, line);) {
        if (!line.starts_with(start)) continue;
        const std::string included = line.substr(start.size(), line.rfind('"') - start.size());
        EXPECT_TRUE(may_include(file, included)) << file << " includes " << included;
        ++includes;
      }
    }
  }
  EXPECT_GT(includes, 0);
}

}  // namespace
