// Extends Markov chains until they pass, cannot pass, or reach a limit.
#pragma once

#include <algorithm>
#include <optional>

#include "host/samplers/context.hpp"
#include "host/samplers/state/record.hpp"

namespace tercet {

// Its constructor evaluates nothing, since a checkpoint may be about to replace its state.
class ChainSource {
 public:
  virtual ~ChainSource() = default;

  virtual int chains() const = 0;
  virtual int chains_per_group() const { return 1; }

  // How many of a draw's traits advance() writes.
  virtual int traits() const { return 0; }

  // All that changes as it runs, and whatever it chose by the target ESS, which may be raised.
  virtual void name_state(Fields& fields) = 0;

  // Starts the chains and finishes their warm-up, as far as that is not done yet.
  virtual void warm_up() = 0;

  // Makes this many more draws of every chain.
  virtual void advance(int draws, const DrawSink& sink) = 0;

  // Enough for a launch to run at full speed.
  virtual int draws_per_slice() const { return std::max(16, 16384 / chains()); }
  virtual double calls_per_draw() const { return 1; }

  // The length that the sampler's own rules ask for, given the figures of the draws so far.
  virtual double length_needed(const Worst& /*worst*/) const { return 0; }

  // May ask for more warm-up in the light of the draws so far, which are then discarded.
  virtual bool retune() { return false; }
};

// Draws that are made in slices, between which the run reports progress, heeds its limits and may
// take a checkpoint.
class ChainBlock {
 public:
  ChainBlock(RunContext& context, ChainSource& source) : context_(context), source_(source) {}

  Draws draws;

  void clear();
  void plan(i64 length);
  // If a limit stops it, the draws are cut to those that were made.
  void fill(std::string_view stage);
  void name_state(Fields& fields);

 private:
  RunContext& context_;
  ChainSource& source_;
  i64 filled_ = 0;
  i64 slice_ = 1;
};

// `name` is that of its stage in checkpoints.
// With a fixed length, just that many draws. Leaves the sampler's own findings to the caller.
Result run_chains(RunContext& context, std::string name, ChainSource& source,
                  std::optional<int> fixed_length);

// The fixed length, if the settings ask for one.
std::optional<int> fixed_length(const Settings& settings, int classic_length);

// Throws InputError if so many chains would not fit in the limit on stored values.
void require_storable(const RunContext& context, i64 chains, std::optional<int> fixed_length);

// A power of two, so that each chain gives about `ess_per_chain` of the target.
int chains_for_target(const RunContext& context, double ess_per_chain, int fewest);

}  // namespace tercet
