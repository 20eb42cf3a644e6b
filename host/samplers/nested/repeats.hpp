// Where no mixture fits, errors come from the scatter of independent nested runs.
#pragma once

#include "host/samplers/nested/nested_run.hpp"

namespace tercet {

// Adds runs to `first` until the targets are met, and merges them by averaging Z.
// `insertion_z` is that of the first.
Result repeat_nested(RunContext& context, NestedChoices choices, WeightedPoints first,
                     double insertion_z);

}  // namespace tercet
