// What a sampler of Markov chains gives to the loop that runs them.
#pragma once

#include <algorithm>
#include <optional>

#include "host/base/state_record.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

// Describes the draws of a sampler that never calls the likelihood, as Gibbs does not. Their
// columns are the parameters that users see, not the target's, and are not searched for modes.
struct ShownDraws {
  std::span<const std::string> names;
  Device* device;  // Where advance() writes them.
  int per_step;    // advance() is always asked for a multiple of this, which must divide 16.
  int unthinned;   // Of so many last columns, a thinned run still diagnoses every draw.
  double ess_target;
};

// Its constructor evaluates nothing, since a checkpoint may be about to replace its state.
class ChainSource {
 public:
  virtual ~ChainSource() = default;

  virtual int chains() const = 0;
  virtual int chains_per_group() const { return 1; }

  // How many of a draw's traits advance() writes.
  virtual int traits() const { return 0; }

  virtual std::optional<ShownDraws> shown_draws() const { return std::nullopt; }

  // All that changes as it runs, and whatever it chose by the target ESS, which may be raised.
  virtual void serialize(Fields& fields) = 0;

  // Starts the chains and finishes their warm-up, as far as that is not done yet.
  virtual void warm_up() = 0;

  // Makes this many more draws of every chain.
  virtual void advance(int draws, const DrawSink& sink) = 0;

  // The draws of each chain that one call of advance() needs to run at full speed.
  virtual int draws_per_slice() const { return std::max(16, 16384 / chains()); }
  virtual double calls_per_draw() const { return 1; }

  // A short first block shows how long the chains must be, so that one more check usually ends it.
  virtual double first_length(double ess_per_chain) const {
    return std::max(100.0, ess_per_chain / 6);
  }

  // The factor by which to lengthen chains that seem too short by the factor `shortfall`.
  virtual double growth(double shortfall, const Worst& worst, i64 /*length*/) const {
    // Chains that barely mix say little of the length that they need.
    const bool mixing = worst.ess_bulk.value > 5 * chains();
    // Falling just short costs a further check, and a long extrapolation is the less certain.
    const double margin = shortfall > 3 ? 1.16 : 1.08;
    return std::clamp(margin * shortfall, 1.15, mixing ? 16.0 : 4.0);
  }

  // Whether to give up once chains four times as long have done no better.
  virtual bool stops_when_stuck() const { return true; }

  // The length that the sampler's own rules ask for, given the figures of the draws so far.
  virtual double length_needed(const Worst& /*worst*/) const { return 0; }

  // If set, a run that would store more values than this thins its draws, and keeps running sums.
  virtual std::optional<double> most_kept_values() const { return std::nullopt; }

  // May ask for more warm-up in the light of the draws so far, which are then discarded.
  virtual bool retune() { return false; }
};

}  // namespace tercet
