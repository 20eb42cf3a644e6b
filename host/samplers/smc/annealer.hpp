// Annealed importance draws from a fitted reference, checked by the reference's own Markov chains.
#pragma once

#include "host/samplers/importance.hpp"
#include "host/samplers/smc/adaptation.hpp"
#include "host/stats/agreement.hpp"

namespace tercet::smc {

struct AnnealedSample {
  WeightedParticles weighted;
  int stages = 0;
  double log_z = not_applicable;
  double log_z_err = not_applicable;
  double ess = 0;
  double pareto_k = not_applicable;
  bool is_uneven = false;
  Findings findings = {};
};

class Annealer {
 public:
  // `name` is that of its stage in checkpoints, which lasts until finish().
  Annealer(RunContext& context, std::string name);

  CallLog log;
  Population population{log};
  Adaptation adaptation{log, population};

  // Goes on until the draws and the chains agree, or until the budget is spent. The reference must
  // have a part.
  Result solve();
  // Of the last solve().
  const AnnealedSample& solution() const { return solution_; }

  // The fewest stages, from `least` on, that give even weights. Nothing if those cost too much.
  std::optional<int> choose_stages(int least);
  // Beyond a modest ESS, the goal's gives way to the number of calls.
  AnnealedSample sample(int stages, ImportanceGoal goal, double calls);

  // Fresh draws of each part's chains, with about this ESS in all. They have plain log ratios.
  ChainParticles run_chains(double ess);
  // Gives some of the draws from `first` on the log ratios of paths of so many stages, and the
  // others NaN.
  void weigh(ChainParticles& chains, int stages, i64 first = 0);

 private:
  // Says whether there were any.
  bool note_heavy_draws(const Particles& all);
  Result summarize(const ChainParticles& chains, Findings findings);

  RunContext& context_;
  double calls_per_effective_draw_ = 1;
  AnnealedSample solution_;
};

// Floors under the errors of a weighted result, which is given ln Z's too. Returns the largest
// factor by which a floor exceeds the error that the draws alone give a parameter.
double widen_by_chains(RunContext& context, const WeightedParticles& weighted,
                       const ChainParticles& chains, Result& result);

// Above this factor, the proposal covers some tail too thinly for its errors to be trusted.
inline constexpr double most_widening = 1.8;

}  // namespace tercet::smc
