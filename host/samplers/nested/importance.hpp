// Honest evidence: fresh draws from a frozen mixture, whose weights give ln Z and its real error.
#pragma once

#include "host/samplers/nested/proposal.hpp"

namespace tercet {

struct ImportanceGoal {
  double ess;
  double log_z_err = infinity();
};

struct ImportanceSample {
  WeightedPoints sample;
  double pareto_k = 0;
  bool mixture_failed = false;  // Its weights are heavy-tailed, or too uneven to reach the goal.
};

// If the weights turn out heavy-tailed, it adapts the mixture and starts again, a few times.
ImportanceSample draw_by_importance(RunContext& context, Proposal& proposal, ImportanceGoal goal);

}  // namespace tercet
