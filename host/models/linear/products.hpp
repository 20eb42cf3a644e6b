#pragma once

#include <mutex>

#include "host/base/backend.hpp"
#include "host/models/linear/matrix.hpp"

namespace tercet::linear {

// Products with one large matrix x, which lies on a device. The other operands and the results lie
// on the host. Thread-safe.
class Products {
 public:
  // x must outlive it. `gpu` is the device itself, if that is one. Any device but the host is first
  // compared with the host, and DeviceError is thrown if they differ.
  Products(ConstBlock x, Device& device, Gpu* gpu);

  void times(ConstBlock b, Block product) const { multiply_by(false, b, product); }
  void transposed_times(ConstBlock b, Block product) const { multiply_by(true, b, product); }
  // Fills the lower triangle of x diag(roots)^2 x'.
  void gram(std::span<const double> roots, Block lower) const;

 private:
  void multiply_by(bool transposed, ConstBlock b, Block product) const;
  std::unique_lock<std::mutex> take_turn() const;

  ConstBlock x_;
  Device& device_;
  Gpu* gpu_;
  Buffer<double> sent_;
  mutable std::mutex mutex_;
};

// How many pieces of work, at so many seconds each, one launch may do: from 1 to `most`.
inline i64 fitting_a_launch(double seconds_each, i64 most) {
  constexpr double seconds_per_launch = 0.05;  // Too short to trip a watchdog or delay Ctrl-C.
  return static_cast<i64>(std::clamp<double>(seconds_per_launch / seconds_each, 1, most));
}

}  // namespace tercet::linear
