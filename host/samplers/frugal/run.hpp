// The plan for a likelihood whose calls are the cost: importance sampling from a mixture that is
// refitted while the likelihood's power rises from 0 to 1, so that every call informs the next.
// The mixture is then frozen, and fresh draws give the answer and its errors.
#pragma once

#include <stdexcept>

#include "host/samplers/context.hpp"

namespace tercet {

// The plan cannot give an answer with true errors. The message says why.
class FrugalRefusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The priors must be proper. Throws FrugalRefusal.
Result run_frugal(RunContext& context);

}  // namespace tercet
