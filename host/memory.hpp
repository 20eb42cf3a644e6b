// Refuses work that cannot fit in memory, before the system kills it.
#pragma once

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "problems/input_error.hpp"

namespace tercet {

// The least limit on a control group that `membership` lists, or on one above it. Containers and
// batch systems set them.
inline double control_group_limit(const std::filesystem::path& membership,
                                  const std::filesystem::path& root, double otherwise) {
  std::ifstream groups(membership);
  for (std::string line; std::getline(groups, line);) {
    const bool unified = line.starts_with("0::");
    if (!unified && line.find(":memory:") == line.npos) continue;
    for (std::filesystem::path group = line.substr(line.find(":/") + 2);;
         group = group.parent_path()) {
      std::ifstream file(unified ? root / group / "memory.max"
                                 : root / "memory" / group / "memory.limit_in_bytes");
      if (double bytes = 0; file >> bytes) otherwise = std::min(otherwise, bytes);
      if (!group.has_relative_path()) break;
    }
  }
  return otherwise;
}

// In bytes: the least that the machine, its control groups and ulimit -v allow.
inline double memory_limit() {
  static const double limit = [] {
    rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
    return control_group_limit("/proc/self/cgroup", "/sys/fs/cgroup",
                               std::min(installed, static_cast<double>(address_space.rlim_cur)));
  }();
  return limit;
}

// Throws InputError if `what`, such as "a matrix of 90000 rows", needs more than 90% of that.
inline void require_memory(double bytes, std::string_view what,
                           std::string_view remedy = "Ask for less, or use a larger machine.") {
  constexpr double gibibyte = 1 << 30;
  const double usable = 0.9 * memory_limit();
  if (bytes <= usable) return;
  throw InputError(fmt::format("{} would need {:.3g} GiB of memory, and {:.3g} GiB can be used. {}",
                               what, bytes / gibibyte, usable / gibibyte, remedy));
}

}  // namespace tercet
