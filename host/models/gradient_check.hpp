#pragma once

#include "host/base/backend.hpp"
#include "host/base/target.hpp"

namespace tercet {

// Compares a model's gradient with finite differences at draws from the prior. Throws InputError if
// they differ at most of the points where the differences themselves are precise.
void require_true_gradient(const Target& target, Backend& backend);

}  // namespace tercet
