#pragma once

#include <cstddef>
#include <vector>

#include "host/diagnostics/half_chains.hpp"

namespace tercet::diagnostics {

// The autocovariance averaged over halves, with divisor `length` at every lag. Lags are computed on
// demand, because chains that mix well need only the first few.
class Autocovariance {
 public:
  // `likely_lags` guesses how many will be asked for, which only chooses the method.
  Autocovariance(const HalfChains& halves, std::size_t likely_lags);

  // `lag` is below the length of a half.
  double at(std::size_t lag);

 private:
  void extend_directly();
  void complete_by_fft();

  const HalfChains& halves_;
  std::size_t likely_lags_;
  std::vector<double> products_;  // Sums of x[t] x[t + lag].
};

}  // namespace tercet::diagnostics
