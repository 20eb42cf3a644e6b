// Importance sampling: independent draws x from a fixed proposal q, with weights L(x) prior(x) /
// q(x). Their mean estimates Z without bias, and their scatter gives its error.
#pragma once

#include "host/samplers/weighted_points.hpp"

namespace tercet {

struct ImportanceGoal {
  double ess;
  double log_z_err = infinity();
  // The fewest effective draws per draw that the sampler will pay for.
  double least_efficiency = 0.01;
  // Chains will show what the weights' tail may hide, so its shape does not count against it.
  bool has_chains = false;
  bool is_wish = false;  // The ESS is only the default, and gives way to the user's limits.
};

ImportanceGoal importance_goal(const Settings& settings);

struct ImportanceSample : WeightedPoints {
  explicit ImportanceSample(Device& device);

  i64 size() const { return log_weights.size(); }
  // From the log weights, sets the weights, their ESS, ln Z and its error.
  WeightTotals normalize_weights();

  Buffer<double> log_weights;
  double planned_draws = 0;
  double ess = 0;
  double pareto_k = 0;
  // The weights failed their test, so the proposal covers part of the posterior too thinly.
  bool is_uneven = false;
};

// Adds draws to the sample until it meets the goal, its weights fail their test, or `limit_reached`
// gives a finding. `add_draws` appends up to so many points, log weights and log likelihoods.
void draw_by_importance(RunContext& context, ImportanceGoal goal, ImportanceSample& sample,
                        const std::function<void(int)>& add_draws,
                        const std::function<std::optional<Finding>()>& limit_reached);

}  // namespace tercet
