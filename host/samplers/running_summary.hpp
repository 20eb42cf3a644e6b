// Means, sds and their errors from every draw of a run that keeps only some.
//
// The errors follow from how the means of batches of draws scatter. Among many independent chains
// each chain is one batch. A few chains are cut into several batches each, which also give R-hat.
#pragma once

#include <span>
#include <vector>

#include "host/base/state_record.hpp"
#include "host/samplers/context.hpp"
#include "kernels/reductions/running_sums.hpp"

namespace tercet {

// The scatter of fewer whole chains is too uncertain to give an error.
inline constexpr int fewest_summarized_chains = 128;

// Its columns are those of the draws, and then any outputs that the target judges.
class RunningSummary {
 public:
  explicit RunningSummary(RunContext& context) : RunningSummary(context, context.device(), 1) {}
  RunningSummary(RunContext& context, Device& device, int batches_per_chain)
      : context_(context), batches_(batches_per_chain), device_scales_(device), sums_(device) {}

  // `rough` says where each column lies. Forgets all earlier draws.
  void start(std::span<const Marginal> rough, int chains);
  void add(const Draws& draws);

  // Replaces the means, the sds, the errors of the means and the bulk ESS. Whole chains also give
  // the errors of the sds. Batches instead give R-hat, and leave the tail ESS undefined.
  void refine(std::span<Marginal> marginals, int chains_per_group) const;

  void serialize(Fields& fields, int chains, i64 columns);

 private:
  void refine_by_batches(std::span<Marginal> marginals) const;

  RunContext& context_;
  int batches_;
  int chains_ = 0;
  i64 length_ = 0;
  std::vector<ColumnScale> scales_;
  Buffer<ColumnScale> device_scales_;
  Buffer<double> sums_;
};

inline void serialize(Fields& fields, ColumnScale& scale) {
  fields("origin", scale.origin);
  fields("inverse_scale", scale.inverse_scale);
  fields("period", scale.period);
}

}  // namespace tercet
