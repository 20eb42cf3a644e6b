#pragma once

#include <string>
#include <vector>

namespace tercet {

// The whole program, given the words after its name. Returns the exit status.
int run_cli(const std::vector<std::string>& words);

}  // namespace tercet
