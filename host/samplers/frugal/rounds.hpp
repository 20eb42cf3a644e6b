// Evaluated draws from successive blends, pooled as one importance sample.
#pragma once

#include <deque>
#include <vector>

#include "host/samplers/frugal/blend.hpp"
#include "host/samplers/frugal/journal.hpp"

namespace tercet::frugal {

std::vector<double> quantiles_of(std::span<const double> scores);

struct Round {
  Blend blend;
  u32 number;  // Of its random streams.
  std::vector<double> scores = {};
  std::vector<double> log_like = {};

  int size() const { return static_cast<int>(log_like.size()); }
  void draw(Journal& journal, int count);
};

// The latest rounds. Each point is weighed as a draw from the mixture of all their blends (Owen and
// Zhou 2000), so a point in the tail of its own round is not overrated.
class RecentRounds {
 public:
  void add(Round round);

  const Round& latest() const { return entries_.back().round; }
  std::vector<double> scores() const;
  std::vector<double> log_like() const;
  // For the prior times the likelihood to this power. The weights sum to its evidence.
  std::vector<double> log_weights(double power) const;

 private:
  struct Entry {
    Round round;
    std::deque<std::vector<double>> log_densities;  // Under each entry's blend, times its size.
    std::vector<double> log_total;
  };

  std::deque<Entry> entries_;
};

}  // namespace tercet::frugal
