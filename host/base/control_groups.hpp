// The limits that containers and batch systems set, in either version of Linux's control groups.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace tercet {

// The folders under `root` of the groups that `membership` lists for this controller, and of all
// groups above them. A container may see only the upper ones.
inline std::vector<std::filesystem::path> control_groups(const std::filesystem::path& membership,
                                                         const std::filesystem::path& root,
                                                         const std::string& controller) {
  std::vector<std::filesystem::path> folders;
  std::ifstream groups(membership);
  // A line is NUMBER:CONTROLLER,CONTROLLER:/GROUP. Version 2 names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':') + 1;
    const std::size_t end = line.find(":/", first);
    if (end == line.npos) continue;
    const std::string listed = ',' + line.substr(first, end - first) + ',';
    if (end > first && listed.find(',' + controller + ',') == listed.npos) continue;
    for (std::filesystem::path group = line.substr(end + 2);; group = group.parent_path()) {
      folders.push_back((end > first ? root / controller : root) / group);
      if (!group.has_relative_path()) break;
    }
  }
  return folders;
}

// The least limit on their memory, in bytes.
inline double control_group_limit(const std::filesystem::path& membership,
                                  const std::filesystem::path& root, double otherwise) {
  for (const std::filesystem::path& group : control_groups(membership, root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (double bytes = 0; std::ifstream(group / name) >> bytes)
        otherwise = std::min(otherwise, bytes);
    }
  }
  return otherwise;
}

// The least quota of CPU time, in cores. A group without one has "max" or -1.
inline double control_group_cores(const std::filesystem::path& membership,
                                  const std::filesystem::path& root, double otherwise) {
  for (const std::filesystem::path& group : control_groups(membership, root, "cpu")) {
    double quota = 0;
    double period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) otherwise = std::min(otherwise, quota / period);
  }
  return otherwise;
}

}  // namespace tercet
