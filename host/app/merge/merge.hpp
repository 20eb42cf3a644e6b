// Combines independent runs on one posterior. docs/guides/merging.md gives the rules.
#pragma once

#include "host/io/results/run_record.hpp"

namespace tercet {

// The runs must have their files in memory. Their order does not matter. Throws InputError.
RunRecord merge_runs(std::vector<RunRecord> runs, ThreadPool& pool);

}  // namespace tercet
