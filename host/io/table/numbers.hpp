// Turns cells into numbers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "host/io/table/options.hpp"

namespace tercet::table {

// Correctly rounded. Also takes a leading +, a Unicode minus and a Fortran D exponent. Without a
// `mark`, a comma or a point is decimal. A number outside the range of double gives NaN.
std::optional<double> parse_number(std::string_view cell, std::optional<DecimalMark> mark = {});

// An ISO 8601 date, with or without a time and a zone, as a Modified Julian Date.
std::optional<double> parse_time(std::string_view cell);

// A number or a time, perhaps with a comment after it.
bool is_value(std::string_view cell);

// Whether it is like 1.234 or 1,234, which could be a fraction or a thousand.
bool could_group_thousands(std::string_view number);

// What is wrong with a cell that is not a finite number, and the remedy.
std::string number_fault(std::string_view cell);

}  // namespace tercet::table
