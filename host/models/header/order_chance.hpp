#pragma once

#include <span>

#include "kernels/prior.hpp"

namespace tercet {

// The chance that independent draws from these proper priors are in rising order, to about 1e-5 of
// itself.
double chance_of_order(std::span<const Prior> priors);

}  // namespace tercet
