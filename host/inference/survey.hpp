// A quick nested run that maps the whole posterior.
//
// Chains that all miss a mode still agree with each other, so their diagnostics cannot see it. The
// survey checks them, and gives the ensemble sampler a mixture to jump with.
#pragma once

#include <optional>

#include "host/samplers/nested/proposal.hpp"

namespace tercet {

struct Survey {
  Proposal proposal;
  Findings findings;  // Why it may have missed modes itself.
  bool has_one_mode = false;
};

// Nothing if a prior is improper, or the parameters are too many for it to be quick.
std::optional<Survey> survey_posterior(RunContext& context);

// Adds a finding if the result's draws, within the priors' ranges, disagree with the survey.
void check_against(Survey& survey, RunContext& context, Result& result);

}  // namespace tercet
