// All that a model's builds depend on.
//
// To find it the compiler must run several times. So the findings are cached too, with the files
// that they rest on, and a later start needs only the status of those.
#pragma once

#include "host/models/header/source_hash.hpp"
#include "host/models/header/toolchain.hpp"

namespace tercet {

struct BuildInputs {
  std::string key;  // Of the sources, the libraries, the compiler, its options and the CPU.
  SourceHash source_hash;
  std::vector<std::string> user_folders;  // Of the include path.
  std::string watched;                    // A record of WatchedFiles.
  double seconds = 0;                     // Spent in finding them anew.
};

// Throws InputError.
BuildInputs find_build_inputs(const Toolchain& toolchain);

}  // namespace tercet
