// Findings in plain sentences, with options as the command spells them.
#pragma once

#include <string>
#include <vector>

#include "host/stats/finding.hpp"

namespace tercet {

struct Wording {
  std::string reason;
  std::string advice;
};

Wording wording_of(const Finding& finding);

// Without repeats.
std::vector<std::string> advice_of(const Findings& findings);

}  // namespace tercet
