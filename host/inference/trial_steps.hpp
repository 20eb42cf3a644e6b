// A few steps of each sampler, by which two devices are compared.
#pragma once

#include <string_view>
#include <vector>

#include "host/samplers/context.hpp"

namespace tercet {

struct TrialSteps {
  std::string_view sampler;
  std::vector<double> figures;
};

// For a posterior of three parameters with uniform priors, of which two are linear.
std::vector<TrialSteps> take_trial_steps(RunContext& context);

}  // namespace tercet
