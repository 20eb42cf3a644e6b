// All that a user asks of one run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/run/device.hpp"
#include "host/stopwatch.hpp"

namespace tercet {

struct RunRequest {
  ModelRequest model;
  Settings settings;
  std::optional<u64> seed;  // Without one, a fresh one.
  Device device = Device::automatic;
  int threads = available_threads();

  std::string out;
  bool overwrite = false;
  bool pointwise = false;
  std::string start_from;
  std::optional<int> mode;

  std::vector<std::string> words;  // The same, as the arguments of tercet run.
  Stopwatch clock;
};

}  // namespace tercet
