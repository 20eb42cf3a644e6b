// The mesh of a period search, at the cost of a few fast periodograms.
#pragma once

#include "host/samplers/grid/mesh.hpp"

namespace tercet {

// As build_mesh(), but in a long search of the sinusoid it covers only the peaks, and has a floor.
// On a CPU it may also have a table. Throws GridRefusal.
Mesh build_screened_mesh(RunContext& context, Fineness fineness);

}  // namespace tercet
