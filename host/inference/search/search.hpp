// The search for modes. Chains that all miss a mode agree with each other, and so do importance
// weights, so neither can show it.
//
// It works in rounds, each with fresh draws from the prior. A round climbs from the starts that
// starts.hpp picks, and the search ends when one finds nothing new that matters.
#pragma once

#include <memory>

#include "host/samplers/context.hpp"
#include "host/samplers/mode_search.hpp"

namespace tercet {

// Throws InputError if the likelihood is zero wherever it looks. `effort` multiplies its draws.
std::shared_ptr<const ModeSearch> search_for_modes(RunContext& context, int effort = 1);

// A likelihood that is this low and constant stands for "impossible".
inline constexpr double highest_stand_in = -999;
[[noreturn]] void throw_stand_in(double value, i64 points);

}  // namespace tercet
