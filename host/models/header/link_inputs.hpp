// The programs of a build, and the files that it links.
#pragma once

#include "host/models/header/toolchain.hpp"
#include "host/models/header/watched_files.hpp"

namespace tercet {

// `plan` is the toolchain's. Returns the objects and libraries that are the user's own.
std::vector<std::filesystem::path> watch_link(const Toolchain& toolchain, const std::string& plan,
                                              WatchedFiles& watched);

}  // namespace tercet
