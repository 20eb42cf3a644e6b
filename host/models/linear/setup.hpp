#pragma once

#include "host/models/setup.hpp"

namespace tercet {

// Throws InputError.
Setup set_up_linear(const ModelRequest& request);

}  // namespace tercet
