// Where no mixture fits, errors come from the scatter of independent nested runs.
#pragma once

#include "host/samplers/nested/descent.hpp"

namespace tercet {

// Adds runs to `first` until the targets are met, and merges them by averaging Z.
Result repeat_descents(RunContext& context, const DescentPlan& plan, Descent first);

}  // namespace tercet
