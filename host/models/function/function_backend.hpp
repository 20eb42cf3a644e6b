#pragma once

#include <memory>

#include "host/base/backend.hpp"
#include "host/base/evaluations.hpp"
#include "host/models/function/user_function.hpp"

namespace tercet {

class CallSample;

// Of one launch.
struct FunctionTally {
  u64 calls = 0;
  bool passes_faults = false;  // To a backend's FaultLog, in place of an error in the user's terms.
  Interrupt interrupt = {};
};

// All pending points go to the function as one array, without those outside the priors. It counts
// the points that the function saw. The function must outlive it, and so must a sample that is to
// be told of its calls.
std::unique_ptr<Backend> make_function_backend(const UserFunction& function,
                                               std::vector<Prior> priors,
                                               CallSample* sample = nullptr);

// A backend that reports the count of the one that `make` gives it, in place of its workers' calls.
std::unique_ptr<Backend> count_function_calls(
    const std::function<std::unique_ptr<Backend>(FunctionTally& calls)>& make);

// At draws from the prior that are always the same.
Evaluations probe_function(const Target& target, Backend& backend, Space space, int points);

}  // namespace tercet
