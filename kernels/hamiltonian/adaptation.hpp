// What warm-up does after each draw of all chains, without the host.
#pragma once

#include "kernels/hamiltonian/chains.hpp"
#include "kernels/reductions/reduce.hpp"

namespace tercet {

// Tunes the step size by dual averaging (Hoffman and Gelman 2014, section 3.2), with that paper's
// constants gamma = 0.05, t0 = 10 and kappa = 0.75.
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

// Tunes HMC's trajectory length by the ChEES criterion (Hoffman, Radul and Sountsov 2021): the mean
// square of the change that a draw makes in the squared distance from the centre.
//
// Jitter already tries all shorter lengths, so a batch of draws shows how the criterion depends on
// the length. The length grows while the longer trajectories of a batch do clearly better, and
// shrinks otherwise. The paper's gradient is noisier the longer the length, and with a few dozen
// chains lets it wander off.
struct LengthSearch {
  static constexpr int batch = 5;  // A Fibonacci number, so that its jitters are evenly spaced.

  double log_length = 0;
  double log_average = 0;
  double draws = 0;
  // Sums over the batch so far.
  double jitters = 0;
  double criteria = 0;
  double products = 0;

  TERCET_HD void update(double jitter, double chees, double shortest, double longest) {
    jitters += jitter;
    criteria += chees;
    products += jitter * chees;
    if (static_cast<i64>(++draws) % batch != 0) return;
    // The advantage is 1/4 far below the best length, and 0 far above it. For a normal it passes
    // through this value just beyond the criterion's maximum.
    constexpr double at_best_length = 0.06;
    const double advantage = products / criteria - jitters / batch;
    if (fabs(advantage) < 1) log_length += 3 * (advantage - at_best_length);
    log_length = smaller(larger(log_length, log(shortest)), log(longest));
    log_average += (log_length - log_average) * 3 / (draws / batch + 2);
    jitters = criteria = products = 0;
  }
};

// The part of a window's state that all chains share.
struct WindowProgress {
  u32 done = 0;
  double gradient_calls = 0;
  LengthSearch search = {};
};

struct TallySums : Sums<5> {
  enum : int { acceptance, gradients, divergences, depth_limit_hits, chees };

  const ChainTally* tallies;

  TERCET_HD Terms operator()(i64 /*row*/, i64 chain) const {
    const ChainTally& own = tallies[chain];
    return {own.acceptance, 1.0 * own.gradients, 1.0 * own.divergences, 1.0 * own.depth_limit_hits,
            own.chees};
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

// Adapts the step size of one pool, which is either all chains or a single one. The first pool
// also counts the draw, and tunes the trajectory length.
struct AdaptPool {
  const ChainTally* tallies;
  const double* sums;  // TallySums.
  int chains;
  bool is_shared;
  DualAveraging* steps;
  double* step_sizes;
  WindowProgress* progress;
  double* length;  // Null unless it is being tuned.
  int max_depth;
  u32 first_iteration;  // Of the window.

  TERCET_HD void operator()(i64 pool) const {
    steps[pool].update(is_shared ? sums[TallySums::acceptance] / chains : tallies[pool].acceptance);
    step_sizes[pool] = steps[pool].trial_step();
    if (pool > 0) return;
    ++progress->done;
    progress->gradient_calls += sums[TallySums::gradients];
    if (length == nullptr) return;
    // Below two steps there is no jitter to learn from.
    const double step = steps[0].final_step();
    progress->search.update(trajectory_jitter(first_iteration + progress->done - 1),
                            sums[TallySums::chees], 2 * step, step * ((1 << max_depth) - 1));
    *length = exp(progress->search.log_length);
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
