#pragma once

#include <memory>
#include <span>
#include <vector>

#include "host/backend.hpp"
#include "host/diagnostics/modes.hpp"

namespace tercet {

class Fields;

// Parameter values, stored by parameter, then chain, then draw; and after them the first few
// traits.
class Draws {
 public:
  Draws() = default;
  Draws(int dim, int chains, i64 length,
        std::pmr::memory_resource* memory = std::pmr::new_delete_resource(), int traits = 0);

  int dim() const { return dim_; }
  int chains() const { return chains_; }
  i64 length() const { return length_; }
  i64 count() const { return chains_ * length_; }

  std::span<double> parameter(int i) { return {values_.get() + i * count(), size()}; }
  std::span<const double> parameter(int i) const { return {values_.get() + i * count(), size()}; }
  PointCloud cloud() const;

  bool has(Trait which) const { return which < traits_; }
  std::span<double> trait(Trait which) { return parameter(dim_ + which); }
  std::span<const double> trait(Trait which) const { return parameter(dim_ + which); }

  // Keeps the start of each chain.
  void resize(i64 length);

  // Where a job writes draws `first` and on.
  DrawSink sink(i64 first);

  // Themselves if their weights are equal; else a resample as large as their Kish ESS.
  Draws equal_weight(u64 seed) const;
  // Which draws those are.
  std::vector<std::size_t> equal_weight_picks(u64 seed) const;

  // Of the first `filled` draws of each chain. Restoring keeps the dimension, chains and traits.
  void name_state(Fields& fields, i64& filled);

  std::vector<double> weights;  // Empty if they are equal.

 private:
  struct Release {
    std::pmr::memory_resource* memory;
    std::size_t bytes;
    void operator()(double* values) const { memory->deallocate(values, bytes); }
  };

  std::size_t size() const { return static_cast<std::size_t>(count()); }

  int dim_ = 0;
  int traits_ = 0;
  int chains_ = 0;
  i64 length_ = 0;
  // Left uninitialised, so that its pages are first touched by the processor that fills them.
  std::unique_ptr<double[], Release> values_;
};

}  // namespace tercet
