// Small operations on the text of one cell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tercet::table {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_one_of(char c, std::string_view set) { return set.find(c) != set.npos; }

// Removes outer spaces, tabs and no-break spaces.
std::string_view trim(std::string_view text);

// Returns the cell up to its first " # ".
std::string_view before_comment(std::string_view cell);

// The trimmed parts between separators.
std::vector<std::string_view> split_list(std::string_view text, std::string_view separator);

// A name without case or word separators: "Mag Err" and "mag_err" give "magerr".
std::string name_key(std::string_view name);

// The name_key of a header cell, less any comment or unit in brackets.
std::string header_key(std::string_view name);

// Whether it is empty, a spreadsheet's error, or a usual way to write "no value".
bool is_missing(std::string_view cell);

// With a digit of any script, after any signs of mathematics or of a currency.
bool begins_like_number(std::string_view cell);

// Whether it is a label such as "Total", "Grand total" or "Mean:".
bool is_summary_label(std::string_view cell);

// Quotes and shortens text for a message, with '?' for anything that a terminal should not get.
std::string quote(std::string_view text);

}  // namespace tercet::table
