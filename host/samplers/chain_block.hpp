#pragma once

#include "host/samplers/chain_source.hpp"
#include "host/samplers/running_summary.hpp"

namespace tercet {

// Draws that are made in slices, between which the run reports progress, heeds its limits and may
// take a checkpoint. Lengths count all the draws of a chain, kept or not.
class ChainBlock {
 public:
  ChainBlock(RunContext& context, ChainSource& source) : context_(context), source_(source) {}

  Draws draws;  // Those that are kept.

  i64 length() const { return thin_ > 1 ? planned_ : draws.length(); }
  i64 thin() const { return thin_; }

  void clear();
  void plan(i64 length);
  // For a full block, whose marginals are given. From now on it keeps at most `most_kept` draws of
  // a chain that is `length` long, and running sums of all.
  void thin_for(i64 length, i64 most_kept, std::span<const Marginal> marginals);

  // If a limit stops it, the draws are cut to those that were made.
  void fill(std::string_view stage);

  // Given the marginals of the kept draws, those of all.
  std::vector<Marginal> refined(std::vector<Marginal> marginals) const;

  void serialize(Fields& fields);

 private:
  i64 next_slice() const;
  void advance_thinned(i64 count);

  RunContext& context_;
  ChainSource& source_;
  i64 planned_ = 0;
  i64 made_ = 0;
  i64 slice_ = 1;
  i64 thin_ = 1;
  RunningSummary summary_{context_};
  Draws passing_;  // One slice of a thinned run.
};

}  // namespace tercet
