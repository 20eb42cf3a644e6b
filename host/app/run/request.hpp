// All that a user asks of one run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/app/run/set_up.hpp"
#include "host/base/stopwatch.hpp"
#include "host/inference/processor.hpp"

namespace tercet {

struct RunRequest {
  ModelRequest model;
  Settings settings;
  std::optional<u64> seed;  // Without one, a fresh one.
  DeviceChoice device = DeviceChoice::automatic;
  int threads = available_threads();

  std::string out = {};
  bool overwrite = false;
  bool resume = false;  // Continue the run in `out`, if it has a checkpoint.
  std::optional<double> checkpoint_seconds = {};
  bool checkpoints_only = false;  // Write no result there.
  bool keeps_details = false;     // As `out` does: see RunControl.
  bool pointwise = false;
  std::vector<std::string> labels = {};  // Each NAME=LABEL.
  std::string start_from = {};
  std::optional<int> mode = {};

  std::vector<std::string> words = {};  // The same, as the arguments of tercet run.
  Stopwatch clock = {};
  // What reading took of the limit on time. By default, the clock's time less that of compiling.
  std::optional<double> set_up_seconds = {};
  std::string data_set = {};  // Its name, if it is one of many.
};

}  // namespace tercet
