// What warm-up does after each draw of all chains, without the host.
#pragma once

#include "kernels/hamiltonian/chains.hpp"
#include "kernels/reductions/reduce.hpp"

namespace tercet {

// Of the step size (Hoffman and Gelman 2014, section 3.2), with that paper's constants.
struct DualAveraging {
  double log_step = 0;
  double log_average = 0;
  double log_anchor = 0;  // The iterates shrink towards it.
  double target = 0;
  double shortfall = 0;
  double count = 0;

  TERCET_HD static DualAveraging from(double step, double anchor, double target) {
    return {log(step), log(step), log(anchor), target};
  }

  TERCET_HD void update(double acceptance) {
    ++count;
    shortfall += target - acceptance;
    const double root = sqrt(count);
    log_step = smaller(larger(log_anchor - root * shortfall / (0.05 * (count + 10)), -200.0), 10.0);
    log_average += (log_step - log_average) / (root * sqrt(root));
  }

  TERCET_HD double trial_step() const { return exp(log_step); }
  TERCET_HD double final_step() const { return exp(log_average); }
};

// Of HMC's trajectory length: ascent on the ChEES criterion, in steps that are divided by the root
// mean square of recent slopes (Hoffman, Radul and Sountsov 2021).
struct LengthAscent {
  double log_length = 0;
  double log_average = 0;
  double mean_square = 0;
  double count = 0;

  // Shorter than one step or longer than the most steps, a length has no effect to learn from.
  TERCET_HD void update(double slope, double shortest, double longest) {
    if (!(fabs(slope) < infinity())) return;
    ++count;
    mean_square += (slope * slope - mean_square) / smaller(count, 20.0);
    if (mean_square > 0) log_length += 0.25 / sqrt(1 + count / 16) * slope / sqrt(mean_square);
    log_length = smaller(larger(log_length, log(shortest)), log(longest));
    log_average += (log_length - log_average) * 4 / (count + 3);
  }
};

// The part of a window's state that all chains share.
struct WindowProgress {
  u32 done = 0;
  double gradient_calls = 0;
  LengthAscent ascent = {};
};

struct TallySums : Sums<5> {
  enum : int { acceptance, gradients, divergences, depth_limit_hits, length_slope };

  const ChainTally* tallies;

  TERCET_HD Terms operator()(i64 /*row*/, i64 chain) const {
    const ChainTally& own = tallies[chain];
    return {own.acceptance, 1.0 * own.gradients, 1.0 * own.divergences, 1.0 * own.depth_limit_hits,
            own.length_slope};
  }
};

// Adds the state of every stride-th chain to the window.
struct RecordWindow {
  const double* states;
  const WindowProgress* progress;
  int stride;
  int dim;
  int iterations;
  double* positions;  // [chain][iteration][dim]
  double* gradients;

  template <class Team>
  TERCET_HD void operator()(i64 chain, const Team& team) const {
    const double* state = states + chain * stride * HamiltonianJob::state_size(dim);
    const i64 at = (chain * iterations + progress->done) * dim;
    each_element(dim, team, [&](int i) {
      positions[at + i] = state[i];
      gradients[at + i] = state[dim + i];
    });
  }
};

// A pool is all chains, or one.
struct AdaptPool {
  const ChainTally* tallies;
  const double* sums;  // TallySums.
  int chains;
  bool is_shared;
  DualAveraging* steps;
  double* step_sizes;
  WindowProgress* progress;
  double* length;  // Null for NUTS.
  int max_depth;

  TERCET_HD void operator()(i64 pool) const {
    steps[pool].update(is_shared ? sums[TallySums::acceptance] / chains : tallies[pool].acceptance);
    step_sizes[pool] = steps[pool].trial_step();
    if (pool > 0) return;
    ++progress->done;
    progress->gradient_calls += sums[TallySums::gradients];
    if (length == nullptr) return;
    const double step = steps[0].final_step();
    progress->ascent.update(sums[TallySums::length_slope] / sums[TallySums::acceptance], step,
                            step * ((1 << max_depth) - 1));
    *length = exp(progress->ascent.log_length);
  }
};

// Each new chain takes the state of the old one that heads its superchain.
struct CopyRows {
  const double* from;
  double* to;
  int size;
  int copies;

  TERCET_HD void operator()(i64 index) const {
    to[index] = from[index / size / copies * size + index % size];
  }
};

}  // namespace tercet
