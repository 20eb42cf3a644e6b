// The heavy work of linear models, which either processor can do.
#pragma once

#include <memory>

#include "host/base/device.hpp"
#include "host/models/linear/matrix.hpp"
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

// Runs the chains of a TallJob.
class Sweeps {
 public:
  virtual ~Sweeps() = default;

  // As Chains has them. The arrays of `keep` lie on the accelerator's device.
  virtual int draws_per_slice() const = 0;
  virtual void advance(u32 first, int draws, const Keep* keep) = 0;

  // Brings the host's copy of the states up to date.
  virtual void fetch_states() = 0;
};

class Accelerator {
 public:
  virtual ~Accelerator() = default;

  virtual Device& device() const = 0;

  // The matrix must outlive the result.
  virtual std::unique_ptr<Products> products(ConstBlock x) const = 0;

  // `states` has a row for each chain. It and the job's arrays must outlive the result.
  virtual std::unique_ptr<Sweeps> sweeps(const TallJob& job, Block states) const = 0;

  // The most chains that this job should have for this ESS, whatever the thread count.
  virtual double most_chains(const TallJob& job, double ess) const = 0;
};

}  // namespace tercet::linear
