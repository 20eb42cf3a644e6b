// The results of many data sets as one CSV table.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace tercet {

struct RunRecord;

inline constexpr std::string_view results_file_name = "results.csv";

// A column that no row fills is left out.
void write_results_table(std::span<const RunRecord> rows,
                         const std::function<void(std::string_view)>& write);

// A CSV cell that a spreadsheet shows as text, and never takes for a formula.
std::string text_cell(std::string_view text);

}  // namespace tercet
