#pragma once

#include "host/base/backend.hpp"
#include "host/base/target.hpp"

namespace tercet {

// Evaluates a few hundred points in every space on both.
void require_agreement(const Target& target, Backend& tested, Backend& trusted);

}  // namespace tercet
