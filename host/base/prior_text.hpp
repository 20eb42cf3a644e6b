// Priors as users write them: 70, uniform(0, 1), normal(0.3, 0.02) and so on.
#pragma once

#include <string>
#include <string_view>

#include "host/base/parameter.hpp"

namespace tercet {

// For this parameter, whose present prior places the starting points of a flat one. Unbounded
// tails are cut at its domain; any other prior must lie within that. Throws InputError.
Prior parse_prior(std::string_view text, const Parameter& parameter);

// Text that parses back to the prior.
std::string format_prior(const Prior& prior);

}  // namespace tercet
