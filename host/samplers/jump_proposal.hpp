// A mixture that covers the whole posterior, from which the ensemble's walkers jump between modes.
#pragma once

#include "host/samplers/proposal.hpp"

namespace tercet {

struct JumpProposal {
  Proposal proposal;
  Findings findings;  // Why it may have missed modes itself.
  bool has_one_mode = false;
};

}  // namespace tercet
