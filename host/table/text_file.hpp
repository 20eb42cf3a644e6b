// Loads a text file or pipe into memory.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tercet::table {

std::string read_text_file(const std::filesystem::path& file);

// Refuses NUL bytes, which UTF-16 text, workbooks and archives have and UTF-8 text has not.
void require_text(std::string_view bytes, std::string_view source);

}  // namespace tercet::table
