// What the three kinds of Gibbs chains for linear models share: their warm-up, and the rules by
// which run_chains lengthens and thins them.
#pragma once

#include "host/cpu/cpu_device.hpp"
#include "host/models/linear/plan.hpp"
#include "host/samplers/chain_source.hpp"

namespace tercet::linear {

class GibbsChains : public ChainSource {
 public:
  explicit GibbsChains(RunContext& context)
      : context_(context), model_(*context.target.regression), cpu_(&context.pool) {}

  Result run();

  std::optional<ShownDraws> shown_draws() const final;
  void serialize(Fields& fields) final;
  void warm_up() final;
  void advance(int draws, const DrawSink& sink) final;
  double first_length(double ess_per_chain) const final;
  double growth(double shortfall, const Worst& worst, i64 length) const final;
  // A horseshoe's chains may show no progress for a long time, and then change modes and pass.
  bool stops_when_stuck() const final { return false; }
  std::optional<double> most_kept_values() const final {
    return 1.0 * most_kept_draws(model_) * model_.names.size();
  }

 protected:
  virtual int usual_warmup() const = 0;
  virtual int draws_per_step() const { return 1; }
  // Makes the draws from number `first` on. In warm-up the sink is null.
  virtual void make_draws(i64 first, int draws, const DrawSink& sink) = 0;
  virtual void serialize_states(Fields& /*fields*/) {}
  // Ends the result's method, and adds any statistics or findings of this kind of chain.
  virtual void describe(Result& result) const = 0;

  RunContext& context_;
  const Regression& model_;
  CpuDevice cpu_;
  Device* device_ = &cpu_;  // Where the draws are made.

 private:
  i64 warmup_ = 0;
  i64 warmed_ = 0;
  i64 sampled_ = 0;
};

// Under normal priors.
Result run_normal_chains(RunContext& context);
// Under shrinkage priors, with clearly more rows than coefficients or without.
Result run_tall_chains(RunContext& context);
Result run_wide_chains(RunContext& context);

}  // namespace tercet::linear
