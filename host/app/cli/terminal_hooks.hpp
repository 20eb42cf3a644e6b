#pragma once

#include <functional>

#include "host/app/cli/progress_bar.hpp"
#include "host/app/ranks/ranks.hpp"
#include "host/app/run/execute.hpp"

namespace tercet {

// For RunHooks::hung. Prints the message and ends the process, by the signal if one came.
[[noreturn]] void end_hung_run(const std::string& message);

// Does the work with a progress bar and notices on standard error. If the request has a folder,
// SIGINT and SIGTERM stop the work in good order, and then end the process.
void at_terminal(const RunRequest& request, const Ranks& ranks,
                 const std::function<void(RunHooks, ProgressBar&)>& work);

}  // namespace tercet
