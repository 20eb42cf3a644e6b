#pragma once

#include "host/app/cli/run_command.hpp"
#include "host/io/results/manifest.hpp"

namespace tercet {

// Where the run's relative paths lead to its files: where it began, the same place beside a folder
// that has moved, or else here. Throws InputError.
std::filesystem::path working_folder(const Invocation& origin, const std::filesystem::path& out,
                                     const RunCommand& request);

}  // namespace tercet
