// Sizes far above real use, past which a wrong file would exhaust memory.
#pragma once

#include <cstddef>

namespace tercet::table {

inline constexpr std::size_t max_file_bytes = std::size_t{2} << 30;
inline constexpr std::size_t max_lines = 100'000'000;
inline constexpr std::size_t max_columns = 1'000'000;
inline constexpr int max_json_depth = 32;

inline constexpr const char* shorten_table = "Keep only the rows and columns you need.";

}  // namespace tercet::table
