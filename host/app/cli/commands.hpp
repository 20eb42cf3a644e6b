// The commands. Each declares its own options, and returns the exit status.
#pragma once

#include "host/app/cli/options.hpp"
#include "host/stats/judge.hpp"

namespace tercet {

inline int exit_status(const Findings& findings) { return findings.empty() ? 0 : exit_unreliable; }

Command run_command();
Command resume_command();
Command merge_command();
Command compare_command();
Command diagnose_command();
Command bayes_command();
Command loo_command();
Command predict_command();
Command table_command();
Command plot_command();
Command export_command();
Command bench_command();
Command devices_command();

}  // namespace tercet
