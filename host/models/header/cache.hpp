// Compiled models, stored under the hash of all that went into them.
//
// An entry is one file: its content, a note, the note's size, and a hash of these and its name. It
// takes its name in one step, so processes may race for it. A damaged entry counts as absent.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "host/base/whole_file.hpp"

namespace tercet {

struct CacheEntry {
  std::string content;  // If it is a shared library, the entry's file can be loaded as one.
  std::string note = {};
};

// The path lies in $TERCET_CACHE, or else in the user's cache folder.
std::filesystem::path cache_path(const std::string& name);

std::optional<CacheEntry> find_cached(const std::string& name);

// Keeps a sound entry that is there, since another machine may have it loaded.
void add_cached(const std::string& name, const CacheEntry& entry);
void remove_cached(const std::string& name);

// A plain file in the cache, for a person or a compiler to read.
std::filesystem::path cache_text(const std::string& name, std::string_view text);

// The folder of the headers that models include. The program carries them, so it needs no checkout.
std::filesystem::path library_folder();
// The same, with any header restored that is missing or damaged.
std::filesystem::path library_headers();

// A new folder in the cache, which is removed with this object.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace tercet
