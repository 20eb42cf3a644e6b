#include "host/table/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"

namespace tercet::table {
namespace {

std::optional<double> parse_plain(std::string_view text) {
  double value = 0;
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, value);
  if (end != last || error == std::errc::invalid_argument) return std::nullopt;
  return error == std::errc{} ? value : std::numeric_limits<double>::quiet_NaN();
}

bool could_group_thousands(std::string_view number) {
  number.remove_prefix(std::ranges::find_if(number, is_digit) - number.begin());
  const std::size_t comma = number.find(',');
  return comma <= 3 && number.size() == comma + 4 && number[0] != '0' &&
         std::ranges::all_of(number.substr(comma + 1), is_digit);
}

}  // namespace

std::optional<double> parse_number(std::string_view cell) {
  if (const auto value = parse_plain(cell)) return value;
  // "1," is a cell split at the wrong delimiter.
  if (cell.empty() || cell.back() == ',') return std::nullopt;
  constexpr std::string_view unicode_minus = "\u2212";
  std::string plain;
  for (std::size_t i = cell[0] == '+' ? 1 : 0; i < cell.size(); ++i) {
    char c = cell[i];
    if (cell.substr(i).starts_with(unicode_minus)) {
      c = '-';
      i += unicode_minus.size() - 1;
    }
    plain += c == ',' ? '.' : c == 'D' || c == 'd' ? 'e' : c;
  }
  if (cell[0] == '+' && plain.starts_with('-')) return std::nullopt;
  return parse_plain(plain);
}

std::string number_fault(std::string_view cell) {
  constexpr std::string_view remedy = "Correct it or remove the row.";
  if (cell.empty()) return "the cell is empty. Fill it in or remove the row.";
  if (is_missing(cell)) return fmt::format("{} is a missing value. {}", quote(cell), remedy);
  if (parse_number(cell)) {
    return fmt::format("{} is not a finite double-precision number. {}", quote(cell), remedy);
  }
  if (std::ranges::any_of(cell, is_digit)) {
    return fmt::format(
        "{} is not a number. Write it like -1234.5 or 1.2e3, without units or thousands "
        "separators, or remove the row.",
        quote(cell));
  }
  return fmt::format("{} is not a number. {}", quote(cell), remedy);
}

void DecimalMarks::note(std::string_view number, std::size_t line) {
  if (!point_ && is_one_of('.', number)) point_ = {number, line};
  if (comma_is_decimal_ || !is_one_of(',', number)) return;
  if (!comma_) comma_ = {number, line};
  comma_is_decimal_ = !could_group_thousands(number);
}

void DecimalMarks::require_unambiguous(std::string_view source, char delimiter) const {
  if (!comma_) return;
  if (point_) {
    refuse(
        "{}, line {}: {} has a comma, but {} on line {} has a point. Use one decimal mark and no "
        "thousands separators.",
        source, comma_->line, quote(comma_->number), quote(point_->number), point_->line);
  }
  // Spreadsheets write semicolons exactly where the comma is the decimal mark.
  if (comma_is_decimal_ || delimiter == ';') return;
  refuse(
      "{}, line {}: the comma in {} could mark decimals or thousands. Use decimal points and no "
      "thousands separators.",
      source, comma_->line, quote(comma_->number));
}

}  // namespace tercet::table
