#include "host/models/header/cache.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <random>

#include "host/base/hash.hpp"
#include "host/base/input_error.hpp"
#include "host/models/header/embedded_headers.hpp"

namespace tercet {

namespace fs = std::filesystem;

namespace {

void make_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (!error) return;
  throw InputError(
      fmt::format("cannot make {}: {}. Set TERCET_CACHE to a folder that you can write to.",
                  folder.string(), error.message()));
}

// Whatever else has taken the place of a file or of a folder above it gives way.
void move_into_cache(const fs::path& file, const fs::path& name) {
  std::error_code error;
  const fs::path place = cache_path(name);
  for (fs::path above = name.parent_path(); !above.empty(); above = above.parent_path()) {
    if (const fs::path folder = cache_path(above); fs::is_regular_file(folder, error))
      unlink(folder.c_str());
  }
  make_folder(place.parent_path());
  if (fs::is_directory(fs::symlink_status(place, error))) fs::remove_all(place, error);
  fs::rename(file, place);
}

}  // namespace

fs::path cache_path(const std::string& name) {
  const std::pair<const char*, const char*> places[] = {
      {"TERCET_CACHE", ""}, {"XDG_CACHE_HOME", "tercet"}, {"HOME", ".cache/tercet"}};
  for (const auto& [variable, folder] : places) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != '\0') return fs::absolute(root) / folder / name;
  }
  throw InputError(
      "there is no home folder for compiled models. Set TERCET_CACHE to a folder of your own.");
}

std::optional<CacheEntry> find_cached(const std::string& name) {
  constexpr std::size_t digits = 16;
  std::string bytes = read_file(cache_path(name));
  if (bytes.size() < 2 * digits) return std::nullopt;
  const std::string_view body(bytes.data(), bytes.size() - digits);
  if (!bytes.ends_with(to_hex(hash_text(body, hash_text(name))))) return std::nullopt;
  const std::size_t note_end = body.size() - digits;
  const std::size_t note_size = std::stoull(bytes.substr(note_end, digits), nullptr, 16);
  std::string note = bytes.substr(note_end - note_size, note_size);
  bytes.resize(note_end - note_size);
  return CacheEntry{std::move(bytes), std::move(note)};
}

void add_cached(const std::string& name, const CacheEntry& entry) {
  const std::string body = entry.content + entry.note + to_hex(entry.note.size());
  const ScratchFolder scratch;
  const fs::path file = scratch.path() / "entry";
  write_file(file, body + to_hex(hash_text(body, hash_text(name))));
  // Unlike a rename, a link replaces nothing.
  std::error_code error;
  fs::create_hard_link(file, cache_path(name), error);
  if (error && !find_cached(name)) move_into_cache(file, name);
}

void remove_cached(const std::string& name) {
  std::error_code ignored;
  fs::remove(cache_path(name), ignored);
}

fs::path cache_text(const std::string& name, std::string_view text) {
  fs::path path = cache_path(name);
  if (std::error_code error; fs::exists(path, error) && read_file(path) == text) return path;
  const ScratchFolder scratch;
  write_file(scratch.path() / "text", text);
  move_into_cache(scratch.path() / "text", name);
  return path;
}

fs::path library_folder() { return cache_path(fmt::format("include-{}", embedded_headers_hash())); }

fs::path library_headers() {
  fs::path folder = library_folder();
  for (const EmbeddedHeader& header : embedded_headers())
    cache_text(folder.filename() / header.path, header.text);
  return folder;
}

// Random, since machines that share a home folder also share process ids.
ScratchFolder::ScratchFolder() {
  std::random_device random;
  path_ = cache_path(fmt::format("{:08x}{:08x}.partial", random(), random()));
  make_folder(path_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace tercet
