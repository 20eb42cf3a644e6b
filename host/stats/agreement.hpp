// Compares importance draws with Markov chains, one part of the posterior at a time.
//
// The two fail differently. Importance weights cannot show a tail that their proposal never
// reached, and chains can all stay out of a thin ridge.
#pragma once

#include <optional>
#include <string>

#include "host/stats/particles.hpp"
#include "host/stats/result.hpp"

namespace tercet {

// The share of sound runs that a comparison may call unreliable.
inline constexpr double rare_false_alarms = 5e-4;

// The number of standard errors that one in so many comparisons passes by chance, if the errors
// come from the scatter of `groups` groups.
double allowed_errors_for(double comparisons, double groups = infinity());

// Compares the means, widths and tails of each parameter, and each part's evidence. Draws with a
// negative label are left out. Returns the worst disagreement that chance does not explain.
std::optional<Finding> find_disagreement(const WeightedParticles& weighted,
                                         const ChainParticles& chains, const Prior* priors,
                                         std::span<const std::string> names,
                                         double false_alarms = rare_false_alarms);

// The share of the posterior that has each label.
std::vector<Estimate> part_shares(const WeightedParticles& weighted, int labels);
std::vector<Estimate> part_shares(const ChainParticles& chains, int labels);

// The true variance of an importance estimate of f is the posterior mean of w (f - mean f)^2, for
// normalised weights w, and chains can estimate that where no importance draw fell. A place whose w
// is above any that was drawn counts as lost, and gives a bias instead.
struct ErrorWeights {
  ErrorWeights(const WeightedParticles& weighted, const ChainParticles& chains);

  // `values` has one for each draw of the chains.
  ErrorFloor floor_for(std::span<const double> values) const;
  double lost_share() const;

  std::vector<double> posterior;  // They sum to 1.
  std::vector<double> variance;
  std::vector<double> lost;
};

// The same for chains that are worth `ess` draws, from weighted draws of one quantity. Those beyond
// the chains' range count as lost.
struct ChainErrors {
  ChainErrors(std::span<const double> values, std::span<const double> weights,
              std::span<const double> of_chains, double ess);

  ErrorFloor floor = {};
  double lost_sd = 0;
  double largest_loss = 0;  // One draw's part of that.
};

// The share of a feature's variance that lies between the means of chains, at the worst of the
// coordinates, their squares and the log density. A chain holds about its inverse in independent
// draws. The draws are [chain][draw].
double share_between_chains(const Particles& draws, int chains);

}  // namespace tercet
