// The "exponential of a semicircle" of Barnett, Magland and af Klinteberg (2019), which carries a
// value between a point and the nearest cells of an even grid. For waves of up to a quarter turn
// for each cell, the relative error is about 10^(1 - width).
#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include "kernels/special.hpp"

namespace tercet {

class Window {
 public:
  explicit Window(int width) : width_(width) {
    for (int k = 0; k <= width; ++k) at_half_cells_.push_back((*this)(0.5 * k));
  }

  int width() const { return width_; }

  // The first of the cells that it covers around a place.
  template <class T>
  T first_cell(const T& place) const {
    return rint(place - 0.5 * (width_ - 1));
  }

  // At so many cells from its middle.
  template <class T>
  T operator()(const T& cells) const {
    const T z = cells * (2.0 / width_);
    return exp(2.3 * width_ * (sqrt(larger(1.0 - z * z, T(0.0))) - 1.0));
  }

  // Its Fourier transform, by the trapezoid rule and Clenshaw's recurrence.
  double transform(double turns_per_cell) const {
    const double cosine = sincos_turns(0.5 * turns_per_cell).cosine;
    double last = 0;
    double before = 0;
    for (int k = width_; k > 0; --k)
      before = std::exchange(last, at_half_cells_[k] + 2 * cosine * last - before);
    return 0.5 * at_half_cells_[0] + cosine * last - before;
  }

 private:
  int width_;
  std::vector<double> at_half_cells_;
};

}  // namespace tercet
