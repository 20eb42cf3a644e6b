// What merging needs from the summary of each run.
#pragma once

#include <span>
#include <vector>

#include "host/app/merge/finished_run.hpp"

namespace tercet {

struct Constituent {
  const FinishedRun* run;
  std::vector<u64> seeds;  // Several if it was merged itself.
  int chains_per_group;    // 0 for independent draws.
  // Its errors are those of a quadrature or a formula, which another run repeats.
  bool is_exact;
  std::optional<Estimate> log_z;
  std::vector<Marginal> marginals;
  std::vector<Mode> modes;
  double thinning = 1;  // Its summary rests on so many draws for each that it kept.

  // Set by plan_rows.
  i64 kept_length = 0;  // Of each of its chains, from the start.
  double share = 0;     // Of the merged posterior.

  bool is_thinned() const { return thinning > 1; }
  // An early run's hash of its model is shorter, and covers fewer files.
  std::size_t model_hash_size() const;
};

// In the order of their seeds, so that the order given does not matter. Throws InputError unless
// they are independent runs on one posterior.
std::vector<Constituent> parts_of(std::span<const FinishedRun> runs);

}  // namespace tercet
