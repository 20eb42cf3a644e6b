// A data set's exact posterior, and the test of a run against it.
#pragma once

#include <string>

#include "host/models/setup.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

class Truth {
 public:
  // From the grid, with many exact draws. They also give the share that the amplitudes' priors cut.
  Truth(const Setup& setup, Backend& backend, ThreadPool& pool);

  // Why the run is wrong, or nothing: a mode of over 1% is missing, or ln Z, such a mode's weight
  // or its own mean is more than 5 stated errors off.
  std::string fault_in(const Result& run) const;

 private:
  std::string wrong_weight(const Result& run) const;
  std::string wrong_center(const Result& run) const;

  Target target_;
  Draws draws_;
  double log_z_;
  double log_z_err_;
};

}  // namespace tercet
