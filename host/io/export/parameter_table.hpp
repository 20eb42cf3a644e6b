// A table for a paper: a row for each parameter, and a column for each run.
#pragma once

#include <array>
#include <span>

#include "host/io/results/run_record.hpp"

namespace tercet {

enum class TableFormat { latex, markdown };
inline constexpr std::array<std::string_view, 2> table_format_names = {"latex", "markdown"};

struct ParameterTable {
  std::string text;
  std::vector<std::string> warnings;  // Of what its reader could not see.
};

// The runs have their draws in memory. `wanted` has names of parameters or vectors, or none for
// all. `titles` are labels for the columns, or none for the runs' folders. Throws InputError.
ParameterTable parameter_table(std::span<const RunRecord> runs, TableFormat format,
                               const std::vector<std::string>& wanted,
                               const std::vector<std::string>& titles);

}  // namespace tercet
