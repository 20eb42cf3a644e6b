// A non-uniform FFT: the sums of values[i] exp(2 pi i f t[i]) over a band of evenly spaced
// frequencies. The values are shifted to the band's middle and spread on an even grid, which
// Eigen's FFT transforms. Each SIMD lane has a band of its own.
#pragma once

#include <array>
#include <complex>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "host/cpu/model_batch.hpp"

namespace tercet {

// Hot loops work on its parts, since GCC copies a whole one through memory in narrow pieces.
using ComplexLanes = std::complex<Lanes>;

// What all bands share.
struct FourierPlan {
  // No time may be further from 0 than 1 / (4 step). See Window for the width.
  FourierPlan(std::span<const double> times, double step, int band, int width);

  // The number of frequencies in a band that is quickest for so many rows and frequencies in all.
  static int best_band(std::size_t rows, double frequencies);

  std::span<const double> times;
  double step;
  int band;
  int width;
  std::vector<int> first_cells;
  std::vector<double> shares;       // [row][cell]
  std::vector<double> corrections;  // For each frequency.
};

// For one thread.
class FourierSums {
 public:
  explicit FourierSums(const FourierPlan& plan);
  FourierSums(FourierSums&&) noexcept;
  ~FourierSums();

  // The lowest frequency of each lane's band.
  void move_to(const Lanes& starts);

  // The sum at a band's frequency k goes to sums[k * stride].
  void fill(std::span<const double> values, ComplexLanes* sums, std::size_t stride = 1);

 private:
  struct Transform;

  const FourierPlan& plan_;
  std::unique_ptr<Transform> transform_;
  std::vector<ComplexLanes> shifts_;
  std::vector<ComplexLanes> grid_;
  std::vector<ComplexLanes> spectrum_;
};

// Calls value(lane) for each lane.
template <class Value>
Lanes make_lanes(const Value& value) {
  return [&]<std::size_t... lane>(std::index_sequence<lane...>) {
    return Lanes{static_cast<double>(value(lane))...};
  }
  (std::make_index_sequence<Lanes::size>());
}

inline std::array<double, Lanes::size> each_of(const Lanes& lanes) {
  std::array<double, Lanes::size> values;
  lanes.store_unaligned(values.data());
  return values;
}

}  // namespace tercet
