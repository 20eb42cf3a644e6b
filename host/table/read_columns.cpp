#include "host/table/read_columns.hpp"

#include "host/table/read_selection.hpp"

namespace tercet {

Columns read_columns(const std::filesystem::path& file, std::span<const Role> roles,
                     std::string_view assignments) {
  return read_selection(file, roles, assignments, {}).columns;
}

Columns parse_columns(std::string_view text, std::string_view source, std::span<const Role> roles,
                      std::string_view assignments) {
  return parse_selection(text, source, roles, assignments, {}).columns;
}

}  // namespace tercet
