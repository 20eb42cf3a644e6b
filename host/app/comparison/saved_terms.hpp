#pragma once

#include "host/io/results/run_record.hpp"

namespace tercet {

// The log likelihood of each observation at each draw of a saved run: from its file or, where that
// runs no code of the user's, from its draws and data. Throws InputError.
DrawColumns saved_terms(const RunRecord& run);

}  // namespace tercet
