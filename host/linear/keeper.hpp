// Keeps the draws of chains within a budget. Once they pass it, every second one is dropped, as
// often as need be, and the coefficients' summaries come from running sums over all draws.
#pragma once

#include "host/linear/regression.hpp"
#include "host/samplers/context.hpp"
#include "host/samplers/state/record.hpp"

namespace tercet::linear {

class Keeper {
 public:
  Keeper(const Regression& model, int chains, i64 most_draws);

  i64 length() const { return length_; }  // Of each chain, before thinning.
  i64 planned() const { return planned_; }
  i64 thinning() const { return thinning_; }

  // Makes room for chains of this length.
  void plan(i64 length);

  // For the draws after length(). Thread-safe for different chains.
  void add(int chain, int draw, std::span<double> coefficients, double sigma, double log_scale);
  void extend(int draws) { length_ += draws; }

  // Of the draws so far, to which the plan is cut. Only a final summary has every field.
  std::vector<Marginal> summarize(RunContext& context, bool is_final);

  Draws release() && { return std::move(kept_); }

  void name_state(Fields& fields);

 private:
  i64 kept_of(i64 length) const { return (length + thinning_ - 1) / thinning_; }
  i64 block_length_for(i64 length) const;
  void start_sums();
  void add_to_sums(int chain, i64 draw, std::span<const double> coefficients);
  Marginal summarize_running(int j, bool is_final) const;

  const Regression& model_;
  int chains_;
  i64 most_length_;
  i64 length_ = 0;
  i64 planned_ = 0;
  i64 thinning_ = 1;
  Draws kept_;

  // Once it thins: every draw of sigma and the global parameter; and for each chain and coefficient
  // its mean, its sum of squared deviations, and its sums over blocks of draws.
  Draws scales_;
  std::vector<double> means_;
  std::vector<double> squares_;
  std::vector<double> blocks_;  // [chain][block][coefficient]
  int blocks_per_chain_;
};

}  // namespace tercet::linear
