// Chains cut in two, so that a drift within one shows as a difference between two.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tercet::diagnostics {

// The length of each chain. Throws std::invalid_argument unless the draws divide evenly.
std::size_t chain_length(std::size_t draws, int chains);

inline constexpr std::size_t shortest_chain = 4;

// Half 2c is the start of chain c and half 2c + 1 its end. An odd chain loses its middle draw.
class HalfChains {
 public:
  // Zeros after each half, so that vector loops need no remainder.
  static constexpr std::size_t padding = 8;

  HalfChains(std::size_t chains, std::size_t draws_per_chain);

  // Takes value_at(i) as draw i of all the chains, one after another.
  template <class ValueAt>
  void assign(ValueAt value_at) {
    for (std::size_t half = 0; half < count(); ++half) {
      const std::size_t first =
          half / 2 * draws_per_chain_ + half % 2 * (draws_per_chain_ - length_);
      double* row = &deviations_[half * stride_];
      for (std::size_t t = 0; t < length_; ++t) row[t] = value_at(first + t);
      center(half);
    }
  }

  std::size_t count() const { return means_.size(); }
  std::size_t length() const { return length_; }
  std::span<const double> means() const { return means_; }

  // One half less its own mean, followed by the padding.
  const double* deviations(std::size_t half) const { return &deviations_[half * stride_]; }

  // Over the deviations of all halves. Exactly zero when each half is constant.
  double sum_of_squares() const;

 private:
  void center(std::size_t half);

  std::size_t draws_per_chain_;
  std::size_t length_;
  std::size_t stride_;
  std::vector<double> deviations_;
  std::vector<double> means_;
  std::vector<double> squares_;
};

}  // namespace tercet::diagnostics
