// The heavy work of linear models, which either processor can do.
#pragma once

#include <functional>
#include <memory>

#include "host/linear/matrix.hpp"
#include "kernels/gibbs/tall.hpp"

namespace tercet::linear {

// Of one large matrix, x. See matrix.hpp. Thread-safe.
class Products {
 public:
  virtual ~Products() = default;
  virtual void times(ConstBlock b, Block product) const = 0;
  virtual void transposed_times(ConstBlock b, Block product) const = 0;
  virtual void gram(std::span<const double> roots, Block lower) const = 0;
};

// Told each draw, whose numbers lie `stride` apart. Several chains may be told at once.
using DrawListener = std::function<void(int chain, int draw, const double* values, i64 stride)>;

class Accelerator {
 public:
  virtual ~Accelerator() = default;

  // The matrix must outlive the result.
  virtual std::unique_ptr<Products> products(ConstBlock x) const = 0;

  // Makes the draws from number `first` on. `states` has a row for each chain. The listener may be
  // null.
  virtual void advance(const TallJob& job, Block states, u32 first, int draws,
                       const DrawListener& listener) const = 0;

  // The number of such chains that fills the processor, whatever the thread count.
  virtual int full_width() const = 0;
};

}  // namespace tercet::linear
