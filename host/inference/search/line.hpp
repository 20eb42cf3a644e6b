// A point, with coordinate i at one quantile from each of `count` strata of its prior.
#pragma once

#include "host/inference/search/named.hpp"

namespace tercet::search {

// Along a rugged coordinate, a peak shows only where its companions suit it, such as the phase of a
// period. So most points redraw the loose companions, and some also redraw one other coordinate.
class Line {
 public:
  Line(Landscape& landscape, Point natural, int i, int count, bool is_rugged);

  std::vector<double> log_likes() const;
  Point unconstrained(int stratum) const;

  // The best `most` points, after so many more tries about each of these strata. Unconstrained.
  std::vector<Point> polished(std::span<const std::size_t> strata, int tries,
                              std::size_t most) const;

 private:
  // Attempt 0 lies in the stratum, and the others near it.
  void add_point(int stratum, int attempt, std::vector<double>& points) const;
  void find_loose_companions();

  Landscape& landscape_;
  Point natural_;
  int i_;
  int count_;
  u64 stream_;
  Track track_;
  std::vector<int> loose_;
  std::vector<int> others_;
};

}  // namespace tercet::search
