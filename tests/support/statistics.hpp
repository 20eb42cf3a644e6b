// Checks of independent draws against exact answers.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

namespace tercet {

// A right answer lies further off once in two million checks.
inline constexpr double allowed_standard_errors = 5;

inline testing::AssertionResult has_mean(const std::vector<double>& draws, double exact) {
  double sum = 0;
  double squares = 0;
  for (const double draw : draws) {
    sum += draw - exact;
    squares += (draw - exact) * (draw - exact);
  }
  const double errors = sum / std::sqrt(squares - sum * sum / draws.size());
  return testing::AssertionResult(std::abs(errors) < allowed_standard_errors)
         << "the mean is " << errors << " standard errors from " << exact;
}

// Kolmogorov's test, at the same false-alarm rate: 2 exp(-2 x^2) = 5e-7.
inline testing::AssertionResult has_cdf(std::vector<double> draws,
                                        const std::function<double(double)>& cdf) {
  std::sort(draws.begin(), draws.end());
  const double count = draws.size();
  double gap = 0;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const double at = cdf(draws[i]);
    if (std::isnan(at)) return testing::AssertionFailure() << "no cdf at " << draws[i];
    gap = std::max({gap, at - i / count, (i + 1) / count - at});
  }
  return testing::AssertionResult(gap * std::sqrt(count) < 2.76)
         << "Kolmogorov's statistic is " << gap * std::sqrt(count);
}

}  // namespace tercet
