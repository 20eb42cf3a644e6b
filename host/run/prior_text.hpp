// Priors as users write them: 70, uniform(0, 1), normal(0.3, 0.02) and so on.
#pragma once

#include <string>
#include <string_view>

#include "problems/priors.hpp"

namespace tercet {

// A normal's tails are cut at the domain; any other prior must lie within it. Throws InputError.
Prior parse_prior(std::string_view text, Interval domain = {-infinity(), infinity()});

// Text that parses back to the prior.
std::string format_prior(const Prior& prior);

}  // namespace tercet
