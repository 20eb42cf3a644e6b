// What a quick nested run has learnt of the whole posterior. host/inference/mode_search.hpp makes
// it.
#pragma once

#include "host/samplers/nested/proposal.hpp"

namespace tercet {

struct ModeSearch {
  Proposal proposal;
  Findings findings;  // Why it may have missed modes itself.
  bool has_one_mode = false;
};

}  // namespace tercet
