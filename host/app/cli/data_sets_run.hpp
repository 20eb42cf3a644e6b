#pragma once

#include "host/app/cli/options.hpp"
#include "host/app/data_sets/data_sets.hpp"
#include "host/app/ranks/ranks.hpp"

namespace tercet {

void add_data_set_options(const Options& run, DataSetsRequest& many);

// Fits them at the terminal, prints the results, and returns the exit status.
int fit_and_print(const RunRequest& request, const DataSetsRequest& many, const Ranks& ranks,
                  bool as_json);

}  // namespace tercet
