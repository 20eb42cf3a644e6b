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
  bool is_full() const { return made_ == planned_; }

  void clear();
  // Makes room for chains of this length, rounded up to whole steps.
  void plan(i64 length);
  // From now on a full block keeps at most `most_kept` draws of a chain that is `length` long, and
  // running sums of all. Those are centred on the marginals or, if none are given, on a draw.
  void thin_for(i64 length, i64 most_kept, std::span<const Marginal> marginals);

  // If a limit stops it, the draws are cut to those that were made.
  void fill(std::string_view stage);

  // Given the marginals of the kept draws, those of all.
  std::vector<Marginal> refined(std::vector<Marginal> marginals) const;

  void serialize(Fields& fields);

 private:
  i64 whole_steps(i64 count) const;
  i64 next_slice() const;
  void prepare_sums();
  void add_to_sums(const Draws& more, i64 place);
  void advance_thinned(i64 count);

  RunContext& context_;
  ChainSource& source_;
  i64 planned_ = 0;
  i64 made_ = 0;
  i64 slice_ = 1;
  i64 thin_ = 1;
  std::optional<RunningSummary> summary_;
  Draws unthinned_;  // In a thinned run, every draw of the columns that ShownDraws names.
  Draws passing_;    // One slice of a thinned run.
};

}  // namespace tercet
