// Combines independent runs on one posterior. docs/merging.md gives the rules.
#pragma once

#include "host/app/merge/finished_run.hpp"

namespace tercet {

struct MergedRun {
  FinishedRun files;
  Run run;  // For a report. Its result has no draws: they are in the files.
};

// The order of the runs does not matter. Throws InputError.
MergedRun merge_runs(std::span<const FinishedRun> runs, ThreadPool& pool);

}  // namespace tercet
