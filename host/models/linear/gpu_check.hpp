// Compares a GPU with the CPU on each kind of work before it is trusted with it. These throw
// DeviceError.
#pragma once

#include <functional>

#include "host/base/backend.hpp"
#include "host/base/target.hpp"
#include "host/models/linear/accelerator.hpp"
#include "host/models/linear/regression.hpp"

namespace tercet::linear {

void require_same_products(const Products& tested, ConstBlock x);

using MakeSweeps = std::function<std::unique_ptr<Sweeps>(Block states)>;

// On a few draws of the first few chains, and what is kept of them.
void require_same_sweeps(const MakeSweeps& tested, Device& device, const Regression& model,
                         const TallJob& job, ConstBlock states);

// Of the general samplers' density, with and without its gradient.
void require_same_density(const Target& target, Backend& tested, Backend& trusted);

}  // namespace tercet::linear
