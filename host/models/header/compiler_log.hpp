#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tercet {

// The first error in a compiler's output, placed at the line of the user's own files that led to
// it, with that line quoted. Files under `library` are not the user's.
std::string first_error(std::string_view log, const std::filesystem::path& library);

// Whether a message is about a line of the user's own files.
bool points_into_model(std::string_view log, const std::filesystem::path& library);

}  // namespace tercet
