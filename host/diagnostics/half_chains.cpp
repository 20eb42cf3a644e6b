#include "host/diagnostics/half_chains.hpp"

#include <numeric>
#include <stdexcept>

#include "host/base/large_vector.hpp"
#include "host/diagnostics/lanes.hpp"

namespace tercet::diagnostics {

std::size_t chain_length(std::size_t draws, int chains) {
  if (chains < 1 || draws % chains != 0) {
    throw std::invalid_argument("the draws do not divide into chains of one length");
  }
  return draws / chains;
}

HalfChains::HalfChains(std::size_t chains, std::size_t draws_per_chain)
    : draws_per_chain_(draws_per_chain),
      length_(draws_per_chain / 2),
      stride_(length_ + padding),
      deviations_(large_vector<double>(2 * chains * stride_)),
      means_(2 * chains),
      squares_(2 * chains) {}

double HalfChains::sum_of_squares() const {
  return std::accumulate(squares_.begin(), squares_.end(), 0.0);
}

void HalfChains::center(std::size_t half) {
  double* row = &deviations_[half * stride_];
  const std::size_t whole = length_ - length_ % Lanes::size;

  // Summing differences from the first draw makes the mean of a constant exact.
  const double first = row[0];
  Lanes sums(0.0);
  for (std::size_t t = 0; t < whole; t += Lanes::size)
    sums += Lanes::load_unaligned(row + t) - first;
  double sum = sum_lanes(sums);
  for (std::size_t t = whole; t < length_; ++t) sum += row[t] - first;
  const double mean = first + sum / static_cast<double>(length_);

  Lanes squares(0.0);
  for (std::size_t t = 0; t < whole; t += Lanes::size) {
    const Lanes deviation = Lanes::load_unaligned(row + t) - mean;
    deviation.store_unaligned(row + t);
    squares = xsimd::fma(deviation, deviation, squares);
  }
  double square = sum_lanes(squares);
  for (std::size_t t = whole; t < length_; ++t) {
    row[t] -= mean;
    square += row[t] * row[t];
  }
  means_[half] = mean;
  squares_[half] = square;
}

}  // namespace tercet::diagnostics
