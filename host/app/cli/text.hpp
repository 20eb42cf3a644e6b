// Numbers and tables for people to read. NaN shows as a dash.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tercet {

std::string decimals(double value, int places);
std::string signed_decimals(double value, int places);

// As precisely as `digits` digits of `scale`.
std::string to_scale(double value, double scale, int digits = 3);

// Such as -71.8225 ± 0.0041.
std::string log_with_error(double value, double error);

// Such as 12 to 1, 1 to 3.5 or 10^52 to 1.
std::string odds(double log_odds);

// Such as 950, 12.3k or 4.56M.
std::string abbreviated(double value);

// Such as 4.2 ms.
std::string duration(double seconds);

// Such as ok 5/5, or unreliable 1/5.
std::string verdict_count(int ok_runs, int runs);

// A line of block characters. Weights may be empty.
std::string small_histogram(std::span<const double> values, std::span<const double> weights);

// With control characters replaced, so that a file's text cannot drive the terminal.
std::string printable(std::string_view text);

// The first `left_aligned` columns are text, and the rest numbers.
std::string format_table(const std::vector<std::vector<std::string>>& rows,
                         std::size_t left_aligned = 1);
void print_table(const std::vector<std::vector<std::string>>& rows, std::size_t left_aligned = 1);

}  // namespace tercet
