// Compares a GPU with the CPU on each kind of work before it is trusted with it. These throw
// DeviceError.
#pragma once

#include "host/base/backend.hpp"
#include "host/base/target.hpp"
#include "host/models/linear/products.hpp"

namespace tercet::linear {

// Each entry must match to 1e-6 of the length of its column. `work` names it in the error.
void require_close(ConstBlock tested, ConstBlock trusted, const std::string& work);

void require_same_products(const Products& tested, ConstBlock x);

// Compares the general samplers' density, with and without its gradient.
void require_same_density(const Target& target, Backend& tested, Backend& trusted);

}  // namespace tercet::linear
