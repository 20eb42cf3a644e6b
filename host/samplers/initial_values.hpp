// The point that --init names.
#pragma once

#include <span>
#include <vector>

#include "host/base/settings.hpp"
#include "host/base/target.hpp"
#include "kernels/random.hpp"

namespace tercet {

// A value for each free parameter, NaN where none is given; or nothing if none is. Throws
// InputError.
std::vector<double> parse_initial_values(const Target& target, const Settings& settings);

// Moves the point's coordinates to the given values, give or take `spread` in the unconstrained
// space.
void move_near(const Target& target, std::span<const double> values, Space space, double spread,
               Random random, double* point);

}  // namespace tercet
