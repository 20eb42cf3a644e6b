#include "host/export/output_folder.hpp"

#include <fmt/core.h>
#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "problems/input_error.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> earlier_files(const OutputFolder& folder) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder.path, absent)) {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), file.filename().c_str(), FNM_EXTMATCH) == 0;
    };
    if (std::ranges::any_of(folder.patterns, matches)) files.push_back(file);
  }
  return files;
}

}  // namespace

void OutputFolder::require_vacant() const {
  const std::vector<fs::path> files = earlier_files(*this);
  if (files.empty()) return;
  throw InputError(fmt::format("{} exists already. Choose another --out, or add --overwrite.",
                               std::ranges::min(files).string()));
}

void OutputFolder::make() const {
  std::error_code error;
  fs::create_directories(path, error);
  if (error || access(path.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot write to {}: {}. Choose another folder with --out.",
                                 path.string(), error ? error.message() : std::strerror(errno)));
  }
}

void OutputFolder::clear() const {
  make();
  for (const fs::path& file : earlier_files(*this)) fs::remove(file);
}

}  // namespace tercet
