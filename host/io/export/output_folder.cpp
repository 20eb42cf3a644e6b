#include "host/io/export/output_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "host/base/refuse.hpp"
#include "host/io/results/derived_files.hpp"

namespace tercet {

namespace fs = std::filesystem;

void OutputFolder::require_vacant() const {
  const std::vector<fs::path> files = files_matching(path, patterns);
  if (files.empty()) return;
  refuse("{} exists already. Choose another --out, or add --overwrite.",
         std::ranges::min(files).string());
}

void OutputFolder::make() const {
  std::error_code error;
  fs::create_directories(path, error);
  if (error || access(path.c_str(), W_OK) != 0) {
    refuse("cannot write to {}: {}. Choose another folder with --out.", path.string(),
           error ? error.message() : std::strerror(errno));
  }
}

void OutputFolder::clear() const {
  make();
  for (const fs::path& file : files_matching(path, patterns)) fs::remove(file);
}

}  // namespace tercet
