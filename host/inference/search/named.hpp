// The parameters as the user names them. Where a transform builds one on another, as with periods
// in order, they differ from the coordinates that a search moves.
#pragma once

#include <optional>

#include "host/inference/search/landscape.hpp"

namespace tercet::search {

// Of points in the natural space. Unless there is one for each coordinate, they are the points.
std::vector<double> named_values(const Target& target, std::vector<double> points);

// The point that has these values, if Newton's method finds one from `start`.
std::optional<Point> point_with(const Landscape& landscape, const Point& values,
                                const Point& start);

// The way along one coordinate on which the other parameters stay put.
class Track {
 public:
  // A straight one.
  Track() = default;
  // Through a point of the natural space, along coordinate i.
  Track(const Landscape& landscape, const Point& natural, int i);

  // Sets the coordinates that must follow when coordinate i is at this quantile of its prior.
  void follow(double quantile, double* point) const;

 private:
  struct Follower {
    int index;
    std::vector<double> values;  // At evenly spaced quantiles.
  };

  std::vector<Follower> followers_;
};

}  // namespace tercet::search
