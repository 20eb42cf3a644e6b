// All that stands between a sampler's own rules and the verdict `ok`.
#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// Has a second method check the result, or says why none does. Under `auto`, and after nested
// sampling, a better answer may take its place. Periodic draws must still be unrolled.
void verify(RunContext& context, Result& result);

}  // namespace tercet
