// The files of a finished run. docs/reference/results.md describes them.
#pragma once

#include "host/inference/run.hpp"
#include "host/io/results/run_directory.hpp"

namespace tercet {

// The draws first, then whichever others the run has. The set-up and the run must outlive them.
std::vector<RunTable> tables_of(const Setup& setup, const Run& run, bool pointwise);

void save_run(const RunDirectory& directory, const Setup& setup, const Run& run, bool pointwise,
              ThreadPool& pool, Interrupt interrupt = {});

}  // namespace tercet
