#pragma once

#include "host/app/ranks/ranks.hpp"
#include "host/app/run/request.hpp"

namespace tercet {

// Runs it at the terminal, prints the result, and returns the exit status.
int run_and_print(const RunRequest& request, const Ranks& ranks, bool as_json);

}  // namespace tercet
