// Runs another program to its end. There is no shell, so a file's name stays a name.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tercet {

// Changes to our own environment. A variable without a value is removed.
using Environment = std::map<std::string, std::optional<std::string>>;

struct ProcessOptions {
  Environment environment = {};
  // If so it has no input, and what it writes is returned. Otherwise it shares our streams.
  bool captures = false;
};

struct ProcessResult {
  int start_error = 0;  // An errno, if it could not be started.
  bool was_killed = false;
  bool succeeded = false;
  std::string output = {};
  std::string errors = {};
};

// The first word is looked up in $PATH. Thread-safe.
ProcessResult run_process(std::vector<std::string> command, const ProcessOptions& options = {});

}  // namespace tercet
