// The exact posterior of a stored run of a built-in model.
#pragma once

#include <optional>
#include <vector>

#include "host/io/results/run_record.hpp"
#include "host/models/setup.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

// None for other models: a folder may come from anyone, so the header that it names is never run.
// Throws InputError if the data are not to be had.
std::optional<Setup> set_up_again(const RunRecord& run);

// The run is exact itself, and to repeat its scan for smoother contours would take seconds.
bool is_costly_grid(const RunRecord& run, const Setup& setup);

// The grid's answer, with draws enough for smooth contours. Throws GridRefusal.
Result exact_posterior(const Setup& setup, ThreadPool& pool, const Progress& progress);

// The one of `modes` that lies where `mode` does.
std::optional<std::size_t> matching_mode(const Mode& mode, const std::vector<Mode>& modes);

}  // namespace tercet
