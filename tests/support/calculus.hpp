// Plain numerical derivatives and integrals, which share nothing with the code under test.
#pragma once

#include <functional>

namespace tercet {

using RealFunction = std::function<double(double)>;

// The five-point central difference, whose error is of order step^4.
inline double derivative(const RealFunction& f, double x, double step) {
  return (8 * (f(x + step) - f(x - step)) - (f(x + 2 * step) - f(x - 2 * step))) / (12 * step);
}

inline double simpson(const RealFunction& f, double low, double high, int panels) {
  const double width = (high - low) / panels;
  double sum = f(low) + f(high);
  for (int i = 0; i < panels; ++i) {
    sum += 4 * f(low + (i + 0.5) * width) + (i > 0 ? 2 * f(low + i * width) : 0);
  }
  return sum * width / 6;
}

}  // namespace tercet
