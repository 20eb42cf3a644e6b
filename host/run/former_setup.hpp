// Release 0.1.0 set some requests up wrongly. What it stored for those is of no use, so they begin
// again when they are resumed.
#pragma once

#include <optional>

#include "host/run/setup.hpp"

namespace tercet {

// How that release set the same request up, if it differs.
std::optional<Setup> former_setup(const Setup& setup);

}  // namespace tercet
