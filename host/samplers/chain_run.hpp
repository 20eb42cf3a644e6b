// Extends warmed-up Markov chains until they pass, cannot pass, or reach a limit.
#pragma once

#include <algorithm>
#include <optional>

#include "host/samplers/context.hpp"

namespace tercet {

class ChainSource {
 public:
  virtual ~ChainSource() = default;

  virtual int chains() const = 0;
  virtual int chains_per_group() const { return 1; }

  // Makes this many more draws of every chain.
  virtual void advance(int draws, const DrawSink& sink) = 0;

  // Enough for a launch to run at full speed.
  virtual int draws_per_slice() const { return std::max(16, 16384 / chains()); }

  // The length that the sampler's own rules ask for, given the figures of the draws so far.
  virtual double length_needed(const Worst& /*worst*/) const { return 0; }

  // May retune in the light of the draws so far, which are then discarded. Says whether it did.
  virtual bool retune() { return false; }
};

// With a fixed length, just that many draws. Leaves the sampler's own findings to the caller.
Result run_chains(RunContext& context, ChainSource& source, std::optional<int> fixed_length);

// The fixed length, if the settings ask for one.
std::optional<int> fixed_length(const Settings& settings, int classic_length);

// Throws InputError if so many chains would not fit in the limit on stored values.
void require_storable(const RunContext& context, i64 chains, std::optional<int> fixed_length);

// A power of two, so that each chain gives about `ess_per_chain` of the target.
int chains_for_target(const RunContext& context, double ess_per_chain, int fewest);

// Draws in slices, between which it reports progress and heeds the limits.
void extend(RunContext& context, ChainSource& source, Draws& draws, i64 length,
            std::string_view stage);

// In the order of Target::judged_names. Unrolls periodic parameters first.
std::vector<Marginal> summarize_draws(RunContext& context, Draws& draws, int chains_per_group);

}  // namespace tercet
