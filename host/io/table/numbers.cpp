#include "host/io/table/numbers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <ctime>

#include "host/io/table/cell_text.hpp"

namespace tercet::table {
namespace {

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (end != last || error == std::errc::invalid_argument) return std::nullopt;
  return error == std::errc{} ? value : NAN;
}

bool starts_with_three_digits(std::string_view text) {
  return std::ranges::find_if_not(text, is_digit) - text.begin() == 3;
}

// The length of a no-break space, with which French and SI notation group thousands.
std::size_t thin_space(std::string_view text) {
  return text.starts_with("\u00A0") ? 2 : text.starts_with("\u202F") ? 3 : 0;
}

}  // namespace

std::optional<double> parse_number(std::string_view cell, std::optional<DecimalMark> mark) {
  if (mark != DecimalMark::comma) {
    if (const auto value = parse_plain(cell)) return value;
  }
  // "1," is a cell split at the wrong delimiter.
  if (cell.empty() || cell.back() == ',' || cell.starts_with("+-")) return std::nullopt;
  constexpr std::string_view unicode_minus = "\u2212";
  std::string plain;
  for (std::size_t i = cell[0] == '+' ? 1 : 0; i < cell.size(); ++i) {
    char c = cell[i];
    if (cell.substr(i).starts_with(unicode_minus)) {
      c = '-';
      i += unicode_minus.size() - 1;
    } else if (const std::size_t space = thin_space(cell.substr(i)); space > 0 && !plain.empty()) {
      if (!starts_with_three_digits(cell.substr(i + space))) return std::nullopt;
      i += space - 1;
      continue;
    } else if (mark && c == (mark == DecimalMark::comma ? '.' : ',')) {
      const bool follows_zero = plain.find_first_not_of("-0") == plain.npos;
      if (follows_zero || !starts_with_three_digits(cell.substr(i + 1))) return std::nullopt;
      continue;
    }
    plain += c == ',' ? '.' : c == 'D' || c == 'd' ? 'e' : c;
  }
  return parse_plain(plain);
}

std::optional<double> parse_time(std::string_view cell) {
  if (cell.size() < 10 || cell[4] != '-' || cell[7] != '-') return std::nullopt;
  const std::string text(cell);
  std::tm time = {};
  double seconds = 0;
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &time);
  if (rest != nullptr && is_one_of(*rest, "T ")) rest = strptime(rest + 1, "%H:%M", &time);
  if (rest != nullptr && *rest == ':')
    rest = std::from_chars(rest + 1, text.data() + text.size(), seconds).ptr;
  if (rest != nullptr && *rest != '\0' && trim(rest) != "UTC") rest = strptime(rest, "%z", &time);
  if (rest == nullptr || (*rest != '\0' && trim(rest) != "UTC") || !(seconds >= 0 && seconds < 61))
    return std::nullopt;
  const int day = time.tm_mday;
  seconds -= static_cast<double>(time.tm_gmtoff);
  seconds += static_cast<double>(timegm(&time));
  // timegm moves 30 February into March. 1 January 1970 is MJD 40587.
  return time.tm_mday == day ? std::optional(40587 + seconds / 86400) : std::nullopt;
}

bool is_value(std::string_view cell) {
  cell = before_comment(cell);
  return parse_number(cell) || parse_time(cell) || parse_number(cell, DecimalMark::point) ||
         parse_number(cell, DecimalMark::comma);
}

bool could_group_thousands(std::string_view number) {
  number.remove_prefix(std::ranges::find_if(number, is_digit) - number.begin());
  const std::size_t mark = number.find_first_of(".,");
  return mark <= 3 && number.size() == mark + 4 && number[0] != '0' &&
         starts_with_three_digits(number.substr(mark + 1));
}

std::string number_fault(std::string_view cell) {
  const auto fault = [&](std::string_view what) { return fmt::format("{} {}", quote(cell), what); };
  if (cell.empty()) return "the cell is empty. Fill it in or remove the row.";
  if (is_missing(cell)) return fault("is a missing value. Correct it or remove the row.");
  if (!std::isfinite(parse_number(cell).value_or(0)))
    return fault("is not a finite double-precision number. Correct it.");
  if (cell.starts_with('#'))
    return fault("is not a number. Correct it or, if it starts a comment, put a space after #.");
  if (is_value(cell) && !parse_time(cell))
    return fault(
        "has other marks than expected. Write plain numbers, or give --decimal point or comma.");
  return fault("is not a number. Write it like -1234.5 or 1.2e3, or remove the row.");
}

}  // namespace tercet::table
