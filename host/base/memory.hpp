// Refuses work that cannot fit in memory, before the system kills it.
#pragma once

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "host/base/control_groups.hpp"
#include "host/base/input_error.hpp"

namespace tercet {

// The least memory, in bytes, that the machine, its control groups and ulimit -v allow.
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
