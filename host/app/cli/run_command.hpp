#pragma once

#include "host/app/cli/options.hpp"
#include "host/app/data_sets/data_sets.hpp"

namespace tercet {

// The arguments of tercet run, which tercet resume fills again.
struct RunCommand : RunRequest {
  DataSetsRequest many;
  bool as_json = false;

  void declare(const Options& options);
  // On one data set or many, alone or with other ranks. Returns the exit status.
  int run();
};

}  // namespace tercet
