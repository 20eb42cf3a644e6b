#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "host/base/settings.hpp"
#include "host/stats/draws.hpp"
#include "host/stats/judge.hpp"
#include "host/stats/marginal.hpp"
#include "host/stats/modes.hpp"

namespace tercet {

class ModeMap;
struct StudentMixture;

struct Statistic {
  std::string name;  // Its key in the summary.
  double value;
};

// Whether more than one mode matters. They are in order of weight.
inline bool has_modes(const std::vector<Mode>& modes) {
  return modes.front().weight < 1 - notable_mode_weight;
}

// On the floor between the peaks of a period search.
inline double weight_between(const std::vector<Mode>& modes) {
  double rest = 1;
  for (const Mode& mode : modes) rest -= mode.weight;
  return rest > 1e-9 ? rest : 0;
}

// The dead points of a nested run, in order of death.
struct Deaths {
  std::vector<double> log_like;
  std::vector<double> log_like_birth;  // The threshold above which the point was drawn.
  std::vector<double> log_weight;      // ln (L dX), whose sum is the run's own Z.
  std::vector<double> log_volume;      // ln X, after the death.
  std::vector<double> live_points;     // Before it.
};

struct Estimate {
  double value;
  double error;
};

struct Result {
  Sampler sampler = Sampler::automatic;
  std::string method;  // The plan that ran, in a line.
  Draws draws;
  Draws latent_draws;              // If `draws` holds a user's model's outputs.
  std::vector<double> step_sizes;  // Of NUTS's chains.
  Draws dead_points;               // The shown parameters, if the run keeps details.
  Deaths deaths;
  int chains_per_group = 0;  // 0 if the draws are not Markov chains.
  std::vector<Marginal> marginals;
  std::vector<Mode> modes;
  std::shared_ptr<const ModeMap> mode_map;  // Use mode_map_of().
  // What importance draws came from, and how many were made, with those of no weight.
  std::shared_ptr<const StudentMixture> proposal;
  i64 importance_draws = 0;
  // Floors under the errors of the parameters and then of the outputs, from chains that reach tails
  // which importance draws may have missed.
  std::vector<ErrorFloor> error_floors;
  double log_z = not_applicable;
  double log_z_err = not_applicable;
  std::vector<Statistic> statistics;
  Findings findings;   // Any finding makes the run unreliable.
  Findings overruled;  // Against an earlier answer, whose place this one has taken.
  std::vector<std::string> notes;
  std::vector<std::string> unconstrained;  // Names of parameters.
  std::vector<std::string> at_prior_edge;
  std::vector<double> best_fit;
  double best_log_like = not_applicable;

  // The best fit's chi-squared against the quoted errors, so without a free jitter.
  double chi_squared = not_applicable;
  int degrees_of_freedom = 0;
  // Only a period search has these two.
  std::optional<Estimate> log_odds_of_signal;
  std::optional<Estimate> period;  // Of the heaviest mode, with its posterior sd.

  u64 likelihood_calls = 0;
  u64 gradient_calls = 0;  // Those likelihood calls that gave a gradient too.
  double warmup_seconds = 0;
  double sampling_seconds = 0;  // With warm-up, without the final diagnostics.
  // Afterwards: the search for missed modes, and for the best fit.
  u64 check_calls = 0;
  double check_seconds = 0;

  // The draws as the sampler made them, with their traits.
  const Draws& sampled() const { return latent_draws.dim() > 0 ? latent_draws : draws; }

  double statistic(std::string_view name) const {
    for (const Statistic& entry : statistics) {
      if (entry.name == name) return entry.value;
    }
    return not_applicable;
  }
};

}  // namespace tercet
