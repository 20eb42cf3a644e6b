// The one call through which the precompiled samplers reach a model.
#pragma once

#include "kernels/job.hpp"

namespace tercet {

// Arrays of rows, a column for each point.
struct PointBatch {
  int count;  // Columns beyond it, up to a whole number of lanes, repeat a real point.
  int dim;
  int stride;
  const double* points;  // dim rows.
  double* answers;       // A row of log likelihoods, one of log priors, then the extras.
};

class BatchFunction {
 public:
  virtual ~BatchFunction() = default;
  virtual int lanes() const = 0;
  // The parts of one evaluation that threads can share.
  virtual int shards() const { return 1; }
  virtual int extra_count(Space space, int dim) const = 0;
  // Thread-safe. No point's answer may depend on its column or on the other points.
  virtual void evaluate(Space space, const PointBatch& batch) const = 0;
};

}  // namespace tercet
