// Repeated runs that show whether errors and verdicts mean what they say.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "host/models/setup.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

struct Seeds {
  u64 first;
  int count;
};

struct Contestant {
  std::string name;
  Sampler sampler;
  bool black_box = false;  // Without the model's scan and smoothness, as a user's model runs.
};

struct Calibration {
  double log_z_rms = 0;
  double scatter_over_quoted = 0;  // Of ln Z.
  double worst_weight_rms = 0;     // Over the modes.
  double mean_z_rms = 0;           // Of the errors of the means, in their MCSEs.
  int ok_runs = 0;
  double seconds = 0;  // Of one run, with its diagnostics.
};

// One reference problem over many seeds.
Calibration calibrate(const std::string& model, const Contestant& contestant, Seeds seeds,
                      ThreadPool& pool);

struct Verdicts {
  int ok = 0;
  double seconds = 0;
  std::vector<std::string> ok_but_wrong;
  std::vector<std::string> alarms;
};

// Each contestant on many simulated data sets, each scored against its own grid.
std::vector<Verdicts> tally_verdicts(const std::function<Setup(u64)>& simulate,
                                     const std::vector<Contestant>& contestants, Seeds seeds,
                                     ThreadPool& pool);

}  // namespace tercet
