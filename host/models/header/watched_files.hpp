// Files that a build reads, and places where a new file would change it, as they were when noted.
#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "kernels/portable.hpp"

namespace tercet {

class WatchedFiles {
 public:
  // Returns whether there is such a file.
  bool add(const std::filesystem::path& file);

  // The hash of the paths and contents of the files that exist.
  u64 hash() const { return hash_; }
  // The text that still_hold() and stamps_now() take.
  const std::string& record() const { return record_; }

 private:
  std::set<std::string> seen_;
  std::string record_;  // For each: its path, its stamp and its fingerprint, each ended by NUL.
  u64 hash_ = 0;
};

// Reads only those files whose stamps do not vouch for them.
bool still_hold(const std::string& record);

// Changes whenever one of them is written, even with the same contents.
u64 stamps_now(const std::string& record);

// Its size and time of change, which are the same on machines with the same software.
std::string size_and_time(const std::filesystem::path& file);

}  // namespace tercet
