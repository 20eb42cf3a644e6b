#pragma once

#include "host/run/request.hpp"

namespace tercet {

// Runs it at the terminal, prints the result, and returns the exit status.
int run_and_print(const RunRequest& request, bool as_json);

}  // namespace tercet
