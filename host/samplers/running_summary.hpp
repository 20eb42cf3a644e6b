// Means, sds and their errors from every draw of a run that keeps only some.
//
// The chains are independent, so the errors follow from how their own averages scatter.
#pragma once

#include <span>
#include <vector>

#include "host/base/state_record.hpp"
#include "host/samplers/context.hpp"
#include "kernels/reductions/running_sums.hpp"

namespace tercet {

// With fewer, that scatter is too uncertain to quote.
inline constexpr int fewest_summarized_chains = 128;

// Its columns are those of Target::judged_names.
class RunningSummary {
 public:
  explicit RunningSummary(RunContext& context) : context_(context) {}

  // `rough` says where each column lies. Forgets all earlier draws.
  void start(std::span<const Marginal> rough, int chains);
  void add(const Draws& draws);

  // Replaces the means, the sds, their errors and the bulk ESS.
  void refine(std::span<Marginal> marginals, int chains_per_group) const;

  void serialize(Fields& fields, int chains);

 private:
  RunContext& context_;
  int chains_ = 0;
  i64 length_ = 0;
  std::vector<ColumnScale> scales_;
  Buffer<ColumnScale> device_scales_{context_.device()};
  Buffer<double> sums_{context_.device()};
};

inline void serialize(Fields& fields, ColumnScale& scale) {
  fields("origin", scale.origin);
  fields("inverse_scale", scale.inverse_scale);
  fields("period", scale.period);
}

}  // namespace tercet
