// Fits one model to many data sets. docs/guides/many-data-sets.md describes it for users.
#pragma once

#include "host/app/data_sets/data_sets.hpp"
#include "host/app/ranks/ranks.hpp"
#include "host/app/run/execute.hpp"
#include "host/io/results/run_record.hpp"

namespace tercet {

struct DataSetResults {
  u64 seed = 0;
  std::vector<RunRecord> rows;  // In the order of the data sets. Only on the first rank.
};

// All ranks call it. Of the hooks it uses all but `finished`. Throws InputError if no data set can
// be fitted, and Interrupted.
DataSetResults fit_data_sets(const RunRequest& request, const DataSetsRequest& many,
                             const Ranks& ranks, const RunHooks& hooks);

}  // namespace tercet
