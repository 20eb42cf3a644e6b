// Tempering loses a mode that is light while the likelihood's power is low, such as a narrow one.
// So local searches start from points that seem to lie in a basin of their own.
#pragma once

#include <optional>
#include <vector>

#include "host/samplers/frugal/local_search.hpp"

namespace tercet::frugal {

struct SearchStart {
  std::vector<double> score;
  double log_like;
  std::vector<double> better;  // The nearest point of higher likelihood. Empty for the best of all.
  std::vector<double> step;    // Along each score, well within the spacing of the points.
};

// Nearest-better clustering (Preuss 2010): among the round's `considered` best points, the `most`
// that lie furthest from any better one, furthest first.
std::vector<SearchStart> find_search_starts(const Round& round, int considered, int most);

// Searches from all of `late`, and from as many of `first` as keep showing new basins. Returns
// components for the maxima that `fit` lacks, or nothing if they are too many to have found all.
std::optional<Components> find_missed_maxima(CallLog& calls, std::span<const SearchStart> first,
                                             std::span<const SearchStart> late,
                                             const Components& fit, double log_z);

// A search that goes on to the maximum itself, where a spike or the neck of a funnel would be.
LocalSearch maximize(CallLog& calls, const SearchStart& start);

// The largest importance weight at these points, given their log posteriors, over the mean weight.
double largest_weight(std::span<const double> scores, std::span<const double> values,
                      const Components& fit, double log_z);

}  // namespace tercet::frugal
