// The headers that a model includes, and the places where a new one would be found first.
#pragma once

#include "host/models/header/toolchain.hpp"
#include "host/models/header/watched_files.hpp"

namespace tercet {

struct HeaderInputs {
  // The user's own files, in the order of first use: those that the compiler lists for -MM, and
  // those that it takes for the system's since they come from -isystem or the like.
  std::vector<std::filesystem::path> plain_files;
  std::vector<std::filesystem::path> other_files;
  // The include path, less Tercet's folder and the compiler's own.
  std::vector<std::filesystem::path> user_folders;
};

// Runs the preprocessor. Throws InputError.
HeaderInputs watch_headers(const Toolchain& toolchain, WatchedFiles& watched);

}  // namespace tercet
