// Reads the columns that a model needs from a text table.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "problems/columns.hpp"

namespace tercet {

// `assignments` is the text of --columns, such as "z=2,mu=mb", or empty. Throws InputError.
Columns read_columns(const std::filesystem::path& file, std::span<const Role> roles,
                     std::string_view assignments);

// The same for text in memory, which messages call `source`.
Columns parse_columns(std::string_view text, std::string_view source, std::span<const Role> roles,
                      std::string_view assignments);

}  // namespace tercet
