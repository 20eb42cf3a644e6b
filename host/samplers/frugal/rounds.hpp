// Evaluated draws from successive mixtures, pooled as one importance sample.
#pragma once

#include <deque>
#include <vector>

#include "host/samplers/frugal/call_log.hpp"
#include "host/stats/mixture/mixture.hpp"

namespace tercet::frugal {

// From normal scores to the unit cube.
std::vector<double> quantiles_of(std::span<const double> scores);

// The mixture to draw from, for a fit. In case the fit is too narrow, 1% of the draws come from the
// prior and 4% from one wide component. `evenness`, from 0 to 1, moves the shares towards equal.
StudentMixture defensive_mixture(const Components& fit, double evenness);

struct Round {
  StudentMixture mixture;
  u32 stream;
  std::vector<double> scores = {};
  std::vector<double> log_like = {};

  int size() const { return static_cast<int>(log_like.size()); }
  // Adds so many points, or fewer at a limit.
  void draw(CallLog& calls, int count);
};

// The latest rounds. Each point is weighed as a draw from the sum of all their mixtures (Owen and
// Zhou 2000), so a point in the tail of its own round is not overrated.
class RecentRounds {
 public:
  void add(const Round& round);

  // With the likelihood raised to this power. The sum of the weights estimates the evidence.
  std::vector<double> log_weights(double power) const;

  std::vector<double> scores;
  std::vector<double> log_like;

 private:
  struct Source {
    StudentMixture mixture;
    int draws;
    std::vector<double> log_densities;  // At all the points.
  };

  std::deque<Source> sources_;
  std::vector<double> log_total_;  // Of the sources' densities, each times its number of draws.
};

}  // namespace tercet::frugal
