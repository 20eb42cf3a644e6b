// The commands, once their arguments are parsed. Each returns the exit status.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "host/run/device.hpp"
#include "host/run/setup.hpp"
#include "host/samplers/settings.hpp"
#include "host/samplers/verdict.hpp"

namespace tercet {

inline constexpr int exit_failure = 1;
inline constexpr int exit_bad_input = 2;
inline constexpr int exit_unreliable = 3;

inline int exit_status(const Findings& findings) { return findings.empty() ? 0 : exit_unreliable; }

struct Arguments {
  ModelRequest request;
  Settings settings;
  Device device = Device::automatic;
  int threads = available_threads();
  bool json = false;
  std::optional<u64> seed;

  std::string out;
  bool overwrite = false;
  bool pointwise = false;
  std::string start_from;
  std::optional<int> mode;

  std::vector<std::string> models;
  int seeds = 5;
  int max_batch = 1'000'000;

  std::string draws_file;
  std::vector<std::string> folders;
};

int run_command(const Arguments& arguments);
int compare_command(const Arguments& arguments);
int diagnose_command(const Arguments& arguments);
int bayes_command(const Arguments& arguments);
int bench_command(const Arguments& arguments);
int devices_command(const Arguments& arguments);

}  // namespace tercet
