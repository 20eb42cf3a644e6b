// Reads the columns that a model needs from the rows that --where keeps.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/table/table.hpp"
#include "problems/columns.hpp"

namespace tercet {

struct Selection {
  Columns columns;
  std::vector<std::size_t> kept_rows;  // From 0, ascending.
  std::size_t total_rows = 0;
};

// `assignments` is the text of --columns, such as "z=2,mu=mb", or empty. A row is kept if it meets
// every text of `where`, such as "zHD>0.01 && tel==k", and only kept rows need valid values. Throws
// InputError, also if no row is kept.
Selection read_selection(const std::filesystem::path& file, std::span<const Role> roles,
                         std::string_view assignments, std::span<const std::string> where);

// The same for text in memory, which messages call `source`.
Selection parse_selection(std::string_view text, std::string_view source,
                          std::span<const Role> roles, std::string_view assignments,
                          std::span<const std::string> where);

// The same for a table that is parsed already.
Selection select_columns(const table::Table& data, std::span<const Role> roles,
                         std::string_view assignments, std::span<const std::string> where);

}  // namespace tercet
