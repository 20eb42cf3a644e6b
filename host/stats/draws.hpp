#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/base/backend.hpp"
#include "host/stats/modes.hpp"

namespace tercet {

class Fields;

// Parameter values, stored by parameter, then chain, then draw; and after them the first few
// traits.
class Draws {
 public:
  Draws() = default;
  // Not initialised, so that its pages are first touched by the processor that fills them.
  Draws(int dim, int chains, i64 length, int traits = 0, Device& device = host_device());

  int dim() const { return dim_; }
  int chains() const { return chains_; }
  i64 length() const { return length_; }
  i64 count() const { return chains_ * length_; }
  int traits() const { return traits_; }
  Device& device() const { return values_.device(); }

  // These and the spans below are in the device's memory.
  double* column(int i) { return values_.data() + i * count(); }
  const double* column(int i) const { return values_.data() + i * count(); }

  Draws moved_to(Device& device) &&;
  // The first `length` draws of each chain.
  Draws copy_on_host(i64 length) const;
  // The parameters of some draws, as one chain on the host, without their weights.
  Draws take(RowList rows) const;

  std::span<double> parameter(int i) { return {column(i), size()}; }
  std::span<const double> parameter(int i) const { return {column(i), size()}; }
  PointCloud cloud() const;

  bool has(Trait which) const { return which < traits_; }
  std::span<double> trait(Trait which) { return parameter(dim_ + which); }
  std::span<const double> trait(Trait which) const { return parameter(dim_ + which); }

  // Empty if they are equal.
  std::span<const double> weights() const { return span_of(weights_); }
  // They lie on the draws' device.
  void set_weights(Buffer<double> weights) { weights_ = std::move(weights); }

  // Keeps the start of each chain.
  void resize(i64 length);

  // Where a job writes draws `first` and on.
  DrawSink sink(i64 first);

  // Returns host draws as they are if their weights are equal, and otherwise a resample as large as
  // their Kish ESS.
  Draws equal_weight(u64 seed) const;
  // The indices of the draws that equal_weight() takes.
  std::vector<std::size_t> equal_weight_picks(u64 seed) const;

  // Stores or restores the first `filled` draws of each chain. Restoring keeps the dimension,
  // chains and traits.
  void serialize(Fields& fields, i64& filled);

 private:
  // Copies as much of each chain as both sets of draws hold.
  void copy_starts(Direction direction, Draws& to) const;

  std::size_t size() const { return static_cast<std::size_t>(count()); }

  int dim_ = 0;
  int traits_ = 0;
  int chains_ = 0;
  i64 length_ = 0;
  Buffer<double> values_;
  Buffer<double> weights_;
};

}  // namespace tercet
