// A built-in model's data beside its fitted curve.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/io/export/stored_run.hpp"

namespace tercet {

struct Fit {
  // For each observation x, y, error and residual; along the curve curve_x, curve, band_low and
  // band_high. x is the redshift, or the phase.
  std::map<std::string, std::vector<double>> arrays;
  // For a folded curve: period, period_sd, jitter, and the share of the draws at that period.
  std::map<std::string, double> numbers = {};
};

// `draws` has every free parameter.
Fit compute_fit(const Setup& setup, const StoredRun& run, const SavedTable& draws);

}  // namespace tercet
