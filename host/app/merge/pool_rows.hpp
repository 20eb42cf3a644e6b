// The tables of several runs, as those of one.
#pragma once

#include "host/app/merge/constituent.hpp"

namespace tercet {

struct RowPlan {
  int chains = 1;
  i64 length = 0;
  int chains_per_group = 0;  // 0 if all draws are independent.
};

// Sets each part's kept_length and share. Independent draws count in proportion to their run's Z.
// Markov chains are cut into pieces of one length, and a run with shorter ones is left out.
RowPlan plan_rows(std::span<Constituent> parts);

// Each table that all the runs have, with the same columns.
decltype(RunRecord::tables) pool_tables(std::span<const Constituent> parts, const RowPlan& plan);

}  // namespace tercet
