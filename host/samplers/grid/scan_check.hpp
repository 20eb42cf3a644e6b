#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// A period's peak can fill a millionth of its range, and samplers that all miss it still agree.
// Where the model has a scanned parameter, this looks for peaks of the grid that the draws lack.
Findings find_missed_peaks(RunContext& context, const Draws& draws);

}  // namespace tercet
