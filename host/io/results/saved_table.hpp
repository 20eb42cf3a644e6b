// Reads back a table of numbers that a run stored.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace tercet {

struct SavedTable {
  std::string source;
  std::vector<std::string> names;
  std::vector<std::vector<double>> columns;  // They may hold NaN and infinities.

  std::size_t rows() const { return columns.front().size(); }

  // Throws InputError if there is none. Of two with one name, the last.
  const std::vector<double>& column(std::string_view name) const;
};

// The wanted columns in that order, or else all. Throws InputError.
SavedTable read_saved_table(const std::filesystem::path& file,
                            const std::vector<std::string>& wanted = {});

}  // namespace tercet
