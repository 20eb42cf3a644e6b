// The options of one run, which other commands and Python share.
#pragma once

#include "host/app/cli/options.hpp"
#include "host/app/run/request.hpp"

namespace tercet {

void add_run_options(const Options& run, RunRequest& request);
void add_text_options(const Options& group, table::Options& options);
void add_machine_options(const Options& command, RunRequest& request);
void add_seed_and_ess(const Options& command, RunRequest& request, const std::string& seed_help);

}  // namespace tercet
