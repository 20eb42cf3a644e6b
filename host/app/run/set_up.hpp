// From a model's name to its set-up.
#pragma once

#include "host/models/setup.hpp"

namespace tercet {

bool names_header(const ModelRequest& request);

// Throws InputError.
Setup set_up(const ModelRequest& request);

}  // namespace tercet
