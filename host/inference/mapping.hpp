// A quick nested run that maps the whole posterior, helped by the scan of a period search.
//
// It gives the ensemble sampler a mixture to jump with. It also checks chains in a period search,
// whose peaks are too many for a reference of transport maps.
#pragma once

#include <memory>

#include "host/samplers/jump_proposal.hpp"

namespace tercet {

// Nothing if a prior is improper, or the parameters are too many for it to be quick.
std::shared_ptr<JumpProposal> map_posterior(RunContext& context);

// Adds a finding if the result's draws disagree with the map.
void check_against(JumpProposal& mapped, RunContext& context, Result& result);

}  // namespace tercet
