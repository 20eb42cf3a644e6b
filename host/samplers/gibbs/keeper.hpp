// Keeps the draws of chains within a budget. Once they pass it, every second one is dropped, as
// often as need be, and the coefficients' summaries come from running sums over all draws.
// All of it lies on the device that makes the draws, and the host fetches it only to summarise.
#pragma once

#include "host/base/state_record.hpp"
#include "host/models/linear/device_display.hpp"
#include "host/samplers/context.hpp"
#include "kernels/gibbs/keep.hpp"

namespace tercet::linear {

class Keeper {
 public:
  Keeper(const Regression& model, int chains, i64 most_draws, Device& device);

  i64 length() const { return length_; }  // Of each chain, before thinning.
  i64 planned() const { return planned_; }
  i64 thinning() const { return thinning_; }

  // Makes room for chains of this length.
  void plan(i64 length);

  // For the draws after length(), until the plan changes.
  Keep next();
  void extend(int draws) { length_ += draws; }

  // Of the draws so far, to which the plan is cut. Only a final summary has every field.
  std::vector<Marginal> summarize(RunContext& context, bool is_final);

  // In the host's memory.
  Draws release() &&;

  void serialize(Fields& fields);

 private:
  i64 kept_of(i64 length) const { return (length + thinning_ - 1) / thinning_; }
  RunningSums sums();
  void start_sums();
  void thin(i64 step, i64 length);
  const Draws& kept_on_host();

  const Regression& model_;
  DeviceDisplay display_;
  int chains_;
  i64 most_length_;
  i64 length_ = 0;
  i64 planned_ = 0;
  i64 thinning_ = 1;
  Draws kept_;
  Draws fetched_;  // The host's copy of a GPU's, or empty.

  // Once it thins: every draw of sigma and the global parameter, and the arrays of the sums.
  Draws scales_;
  Buffer<double> means_;
  Buffer<double> squares_;
  Buffer<double> blocks_;
  int blocks_per_chain_;
};

}  // namespace tercet::linear
