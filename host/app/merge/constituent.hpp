// A run as one part of a merge.
#pragma once

#include <span>
#include <vector>

#include "host/io/results/run_record.hpp"

namespace tercet {

struct Constituent : RunRecord {
  // Set by plan_rows.
  i64 kept_length = 0;  // Of each of its chains, from the start.
  double share = 0;     // Of the merged posterior.

  // The runs that it consists of: itself, unless it is the result of a merge.
  std::vector<Source> sources() const;
  // Its errors are those of a quadrature or a formula, which another run repeats.
  bool is_exact() const { return sampler == "grid" || sampler == "direct"; }
  // Its summary rests on more draws than it kept.
  bool is_thinned() const { return diagnostic("thinning") > 1; }
};

// In the order of their seeds, so that the order given does not matter. Throws InputError unless
// they are independent runs on one posterior.
std::vector<Constituent> parts_of(std::vector<RunRecord> runs);

// Release 0.1.0's hash of a header covers fewer files, and is shorter.
const Constituent& with_fullest_model_hash(std::span<const Constituent> parts);

// Completes a record that has the pooled estimates with the parts' diagnostics, fit and costs.
void complete_record(std::span<const Constituent> parts, RunRecord& merged);

}  // namespace tercet
