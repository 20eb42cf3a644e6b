// Reads back a table of numbers that a run stored.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/stats/result.hpp"

namespace tercet {

// The columns of dead_points.csv that follow the parameters.
inline constexpr std::array death_columns = {"log_like", "log_like_birth", "log_weight",
                                             "log_volume", "live_points"};

struct SavedTable {
  std::string source;
  std::vector<std::string> names;
  std::vector<std::vector<double>> columns;  // They may hold NaN and infinities.
  int chains = 0;  // Of one length, one after another. 0 if the rows are not draws.

  std::size_t rows() const { return columns.front().size(); }
  i64 length() const { return std::ssize(columns.front()) / std::max(chains, 1); }

  // Throws InputError if there is none. Of two with one name, the last.
  const std::vector<double>& column(std::string_view name) const;
};

// The wanted columns in that order, or else all. Throws InputError.
SavedTable read_saved_table(const std::filesystem::path& file,
                            const std::vector<std::string>& wanted = {});

// The same for draws, without the columns chain and draw, by which the chains are counted.
SavedTable read_saved_chains(const std::filesystem::path& file, std::vector<std::string> wanted);

// The ln Z of a nested run's dead points alone, without any importance draws.
Estimate log_z_of(const SavedTable& dead_points);

}  // namespace tercet
