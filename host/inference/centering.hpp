// Chooses between the centred and the non-centred form of each hierarchical parameter.
#pragma once

#include "host/models/setup.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

// The set-up with those parameters centred that the data pin down, or nothing if there are none.
// The choice depends on the model and its data alone, so that runs can be resumed and merged.
std::optional<Setup> choose_centering(const Setup& setup, const Settings& settings,
                                      ThreadPool& pool, Interrupt interrupt);

std::string note_on_centering(const Setup& declared, const Setup& centered);

}  // namespace tercet
