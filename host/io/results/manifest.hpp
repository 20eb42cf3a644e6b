// What a command that makes many runs records of itself, so that it can be resumed.
#pragma once

#include <filesystem>
#include <string>

#include "host/app/run/origin.hpp"
#include "host/base/hash.hpp"

namespace tercet {

inline constexpr std::string_view data_sets_manifest = "data_sets.json";
inline constexpr std::string_view ranks_manifest = "ranks/ranks.json";

struct Manifest {
  Origin origin;       // Its words, folders and seed.
  int parts = 0;       // The ranks that began it.
  double surplus = 1;  // The factor by which the parts' goals have been raised.
};

std::string manifest_text(const RunRequest& request, u64 seed, int parts, double surplus = 1);

// Throws InputError.
Manifest read_manifest(const std::filesystem::path& file);

// The seed of a command: the request's, that of the manifest being resumed, or a fresh one.
// Throws InputError if the first two differ.
u64 seed_for(const RunRequest& request, const std::optional<Manifest>& resumed);

// The seed of the run with this name, short enough for a spreadsheet to keep.
inline u64 seed_of_part(u64 seed, std::string_view name) { return hash_text(name, seed) >> 16; }

}  // namespace tercet
