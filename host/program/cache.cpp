#include "host/program/cache.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "host/program/embedded_headers.hpp"
#include "problems/input_error.hpp"

namespace tercet {

namespace fs = std::filesystem;

std::string content_key(std::string_view text) {
  return fmt::format("{:016x}", std::hash<std::string_view>()(text));
}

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

fs::path cached(const std::string& name, const std::function<void(const fs::path&)>& make) {
  fs::path path = cache_path(name);
  std::error_code error;
  if (fs::exists(path, error)) return path;
  fs::create_directories(path.parent_path(), error);
  if (error) {
    throw InputError(
        fmt::format("cannot make {}: {}. Set TERCET_CACHE to a folder that you can write to.",
                    path.parent_path().string(), error.message()));
  }
  // Random, since machines that share a home folder also share process ids.
  std::random_device random;
  const fs::path partial = fmt::format("{}.{:x}{:x}.partial", path.string(), random(), random());
  try {
    make(partial);
    fs::rename(partial, path);
  } catch (...) {
    fs::remove_all(partial, error);
    if (!fs::exists(path)) throw;  // Otherwise another process was first.
  }
  return path;
}

fs::path library_headers() {
  return cached(fmt::format("include-{}", embedded_headers_hash()), [](const fs::path& folder) {
    for (const EmbeddedHeader& header : embedded_headers()) {
      fs::create_directories((folder / header.path).parent_path());
      write_file(folder / header.path, header.text);
    }
  });
}

std::string read_file(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file, std::ios::binary).rdbuf();
  return text.str();
}

void write_file(const fs::path& file, std::string_view text) {
  std::ofstream stream(file, std::ios::binary);
  stream << text;
  stream.close();
  if (!stream) throw std::runtime_error(fmt::format("could not write {}.", file.string()));
}

}  // namespace tercet
