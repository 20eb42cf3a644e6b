#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

Result run_ensemble(RunContext& context);

}  // namespace tercet
