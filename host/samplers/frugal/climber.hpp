// The (1+1) evolution strategy with a Cholesky update of its covariance (Igel, Suttorp and Hansen
// 2006). It needs no gradient, learns any scaling, and never gives up its best point.
#pragma once

#include <vector>

#include "host/samplers/frugal/blend.hpp"

namespace tercet::frugal {

class Climber {
 public:
  Climber(std::vector<double> start, double height, std::span<const double> step);

  std::span<const double> place() const { return place_; }
  double height() const { return height_; }

  std::span<const double> propose(Random random);
  void tell(double height);

  // Whether this stretch of steps and the last both gained next to nothing, and lost little.
  bool end_stretch();

  // A rough fit to the hill, from the heights lost in the last stretch.
  Bump bump() const;

 private:
  int dim() const { return static_cast<int>(place_.size()); }
  void stretch_along_path();

  std::vector<double> place_;
  std::vector<double> factor_;  // By rows.
  std::vector<double> normal_;
  std::vector<double> trial_;
  std::vector<double> path_;  // Of recent successes, before the factor is applied.
  std::vector<double> curvatures_;
  double curvature_ = 0;
  double height_;
  double stretch_start_;
  double scale_ = 1;
  double success_rate_;
  bool was_quiet_ = false;
};

}  // namespace tercet::frugal
