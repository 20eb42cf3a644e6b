// The result of host/inference/mode_search.hpp: a mixture that covers the whole posterior.
#pragma once

#include "host/samplers/proposal.hpp"

namespace tercet {

struct ModeSearch {
  Proposal proposal;
  Findings findings;  // Why it may have missed modes itself.
  bool has_one_mode = false;
};

}  // namespace tercet
