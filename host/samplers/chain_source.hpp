// What a sampler of Markov chains gives to the loop that runs them.
#pragma once

#include <algorithm>
#include <optional>

#include "host/base/state_record.hpp"
#include "host/samplers/context.hpp"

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
  virtual void serialize(Fields& fields) = 0;

  // Starts the chains and finishes their warm-up, as far as that is not done yet.
  virtual void warm_up() = 0;

  // Makes this many more draws of every chain.
  virtual void advance(int draws, const DrawSink& sink) = 0;

  // Enough for a launch to run at full speed.
  virtual int draws_per_slice() const { return std::max(16, 16384 / chains()); }
  virtual double calls_per_draw() const { return 1; }

  // The length that the sampler's own rules ask for, given the figures of the draws so far.
  virtual double length_needed(const Worst& /*worst*/) const { return 0; }

  // If set, a run that would store more values than this thins its draws, and keeps running sums.
  virtual std::optional<double> most_kept_values() const { return std::nullopt; }

  // May ask for more warm-up in the light of the draws so far, which are then discarded.
  virtual bool retune() { return false; }
};

}  // namespace tercet
