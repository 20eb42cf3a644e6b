// Parts a period search's strips into the peaks, which a mesh must resolve, and the floor between
// them. There the posterior is so smooth that the strips' own masses add up to its integral.
#pragma once

#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/grid/strips.hpp"

namespace tercet {

// The first strip and the end of each run of strips that needs a mesh, if ln Z is about `log_z`.
std::vector<int> choose_peaks(const Strips& strips, double log_z, Fineness fineness);

// The sum of the strips' guesses.
double guess_log_z(const Strips& strips);

// Of the strips outside those runs. Its cells leave out what is negligible beside `log_z`.
Floor floor_between(const Strips& strips, const std::vector<int>& runs, double log_z);

// Fills the floor's nodes, for a posterior with this ln Z.
void sample_floor(const Strips& strips, double log_z, Floor& floor);

}  // namespace tercet
