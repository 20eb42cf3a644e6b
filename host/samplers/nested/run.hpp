#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

Result run_nested(RunContext& context);

}  // namespace tercet
