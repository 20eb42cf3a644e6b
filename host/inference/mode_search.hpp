// A quick nested run that maps the whole posterior.
//
// Chains that all miss a mode still agree with each other, so their diagnostics cannot see it. The
// search checks them, and gives the ensemble sampler a mixture to jump with.
#pragma once

#include <memory>

#include "host/samplers/mode_search.hpp"

namespace tercet {

// Nothing if a prior is improper, or the parameters are too many for it to be quick.
std::shared_ptr<ModeSearch> search_for_modes(RunContext& context);

// Adds a finding if the result's draws, within the priors' ranges, disagree with the search.
void check_against(ModeSearch& search, RunContext& context, Result& result);

}  // namespace tercet
