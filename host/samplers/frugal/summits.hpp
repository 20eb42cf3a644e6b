// Tempering loses a mode that is light on the way down, such as a narrow one. So points that seem
// to stand on a hill of their own are followed uphill, to see whether the fit covers their summit.
#pragma once

#include <optional>
#include <vector>

#include "host/samplers/frugal/rounds.hpp"

namespace tercet::frugal {

// A point whose nearest better neighbour is unusually far away (Preuss 2010).
struct Lead {
  std::vector<double> score;
  double log_like;
  std::vector<double> better;  // That neighbour's scores. Empty for the best point of all.
  std::vector<double> step;    // Along each score, well within the spacing of the points.
};

// The `most` likeliest among the round's `considered` best points, likeliest first.
std::vector<Lead> find_leads(const Round& round, int considered, int most);

// Follows all of `late`, and as many of `first` as keep turning up hills. Returns bumps for the
// summits that matter and that `fitted` lacks, or nothing if there are too many to have found all.
std::optional<Bumps> find_missed_summits(Journal& journal, std::span<const Lead> first,
                                         std::span<const Lead> late, const Bumps& fitted,
                                         double log_z);

struct Ascent {
  std::vector<double> scores;  // Of each point that was higher than the last.
  std::vector<double> heights;
  Bump summit;
};

// From the lead right to the top, where a spike or the neck of a funnel would be.
Ascent ascend(Journal& journal, const Lead& lead, double log_z);

// The largest importance weight on the way, in units of the mean weight.
double heaviest_on(const Ascent& ascent, const Bumps& fitted, double log_z);

}  // namespace tercet::frugal
