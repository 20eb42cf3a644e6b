// What a finished posterior says of its priors.
#pragma once

#include "host/samplers/result.hpp"
#include "host/samplers/target.hpp"

namespace tercet {

// Lists and notes the parameters that the data leave unconstrained, tie together, or pile against
// an edge. The last is a finding if the prior was not the user's own.
void review_priors(const Target& target, Result& result);

}  // namespace tercet
