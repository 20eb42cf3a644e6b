// Compiled models, stored under the hash of all that went into them.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace tercet {

std::string content_key(std::string_view text);

// The file or folder of this name, made first if it is absent. `make` writes to the path that it is
// given, which then takes the name in one step, so that processes may race for it.
std::filesystem::path cached(const std::string& name,
                             const std::function<void(const std::filesystem::path&)>& make);

// In $TERCET_CACHE, or else in the user's cache folder.
std::filesystem::path cache_path(const std::string& name);

// The folder of the headers that models include. The program carries them, so it needs no checkout.
std::filesystem::path library_headers();

// Empty if there is none.
std::string read_file(const std::filesystem::path& file);
void write_file(const std::filesystem::path& file, std::string_view text);

}  // namespace tercet
