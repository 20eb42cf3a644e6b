// What a command that makes many runs records of itself, so that it can be resumed.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/base/hash.hpp"

namespace tercet {

inline constexpr std::string_view data_sets_manifest = "data_sets.json";
inline constexpr std::string_view ranks_manifest = "ranks/ranks.json";

// What tercet resume needs to give a command again.
struct Invocation {
  std::vector<std::string> words;  // Empty if they are not enough to set the model up again.
  std::string working_folder;
  std::string working_folder_from_out;  // For when both have been moved.
  u64 seed = 0;
};

// The invocation of a command that is given in the current folder.
Invocation invocation_of(std::vector<std::string> words, const std::string& out, u64 seed);

struct Manifest : Invocation {
  int parts = 1;       // The ranks that began it.
  double surplus = 1;  // The factor by which the parts' goals have been raised.
};

std::string manifest_text(const Manifest& manifest);

// Both throw InputError.
Manifest read_manifest(const std::filesystem::path& file);
void require_format(const std::string& file, int stored, int known);

// The seed of the run with this name, short enough for a spreadsheet to keep.
inline u64 seed_of_part(u64 seed, std::string_view name) { return hash_text(name, seed) >> 16; }

}  // namespace tercet
