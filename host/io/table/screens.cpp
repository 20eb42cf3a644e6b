#include "host/io/table/screens.hpp"

#include <fmt/format.h>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet::table {
namespace {

// How many times the range of the other values a code must lie beyond them, or 0 if it is no code.
double gap_for_code(double value) {
  constexpr std::array integer_ends{32767.0,      32768.0,      65535.0,
                                    2147483647.0, 2147483648.0, 4294967295.0};
  const double size = std::abs(value);
  if (size < 9 || value == 9 || std::isinf(size)) return 0;
  if (value == -999.25 || std::ranges::count(integer_ends, size) > 0) return 1;
  // Seven digits forgive a value that was stored in single precision.
  const std::string digits = fmt::format("{:.{}g}", size, size < 1e7 || size >= 1e17 ? 7 : 17);
  if (size >= 1e6 && std::abs(std::remainder(std::log10(size), 1)) < 1e-7) return 1e3;
  if (size >= 1e20) return 1e12;  // Masses and luminosities span many decades.
  const std::size_t other = digits.find_first_not_of(std::string{digits[0], '.'});
  // Prices end in nines too. Questionnaires use 77, 888, 98 and 997.
  if (other == digits.npos && digits[0] == '9') return value < 0 || value >= 999 ? 1 : 3;
  const bool is_repeated = other == digits.npos || (digits[0] == '9' && other + 1 == digits.size());
  return is_repeated && size == std::floor(size) && digits.back() >= '5' ? 5 : 0;
}

}  // namespace

bool Options::declares_missing(double value) const {
  // A table in single precision holds 99.99 as 99.9899979.
  return std::ranges::any_of(missing, [&](const std::string& text) {
    const std::optional<double> null = parse_number(text);
    return null && (value == *null || value == static_cast<float>(*null));
  });
}

void Placeholders::note_extreme(double value, std::size_t place) {
  if (gap_for_code(value) > 0) {
    suspects_.emplace_back(value, place);
  } else if (std::isfinite(value)) {
    low_ = std::min(low_, value);
    high_ = std::max(high_, value);
  }
}

std::string Placeholders::fault(std::string_view unit, const Options& options) const {
  constexpr std::size_t fewest_others = 4;
  if (count_ < suspects_.size() + fewest_others || std::ranges::count(options.missing, "none") > 0)
    return {};
  std::vector<std::size_t> places;
  double first = 0;
  for (const auto& [value, place] : suspects_) {
    const double gap = gap_for_code(value);
    const bool is_apart = std::max(value - high_, low_ - value) > gap * (high_ - low_) ||
                          (gap == 1 && value < 10 * std::min(low_, 0.0));
    if (is_apart && places.empty()) first = value;
    if (is_apart && value == first) places.push_back(place);
  }
  if (places.empty()) return {};
  const std::size_t shown = std::min<std::size_t>(places.size() - 1, 8);
  const std::string last = shown + 1 == places.size()
                               ? fmt::to_string(places.back())
                               : fmt::format("{} more", places.size() - shown);
  return fmt::format(
      "{0}{1}{2}: {3} looks like a placeholder, since the other values lie from {4:g} to {5:g}. "
      "If it stands for no value, give --missing {3}. If it was measured, give --missing none.",
      unit,
      shown > 0 ? fmt::format("s {} and ", fmt::join(std::span(places).first(shown), ", ")) : " ",
      last, first, low_, high_);
}

void DecimalMarks::note(std::string_view number, std::size_t column, std::size_t line) {
  const int kind = is_one_of('.', number) ? 0 : is_one_of(',', number) ? 1 : 2;
  Seen& seen = columns_[column];
  seen.whole_digits = std::max(seen.whole_digits, kind == 2 ? number.size() : 0);
  if (kind == 2 || (seen.is_decimal && marks_[kind].line > 0)) return;
  if (seen.first.line == 0) seen.first = {std::string(number), line};
  if (marks_[kind].line == 0) marks_[kind] = {std::string(number), line};
  seen.is_decimal = seen.is_decimal || !could_group_thousands(number);
  if (seen.is_decimal) decimal_marks_ += ".,"[kind];
}

void DecimalMarks::require_unambiguous(std::string_view source) const {
  constexpr std::string_view remedy =
      "Write plain numbers, or name the decimal mark with --decimal point or --decimal comma.";
  const auto& [point, comma] = marks_;
  if (point.line > 0 && comma.line > 0) {
    refuse("{}, line {}: {} has a comma, but {} on line {} has a point. {}", source, comma.line,
           quote(comma.number), quote(point.number), point.line, remedy);
  }
  // Spreadsheets write semicolons exactly where the comma is the decimal mark.
  const bool has_comma = comma.line > 0;
  const bool is_shown = is_one_of(has_comma ? ',' : '.', decimal_marks_);
  const bool is_usual = has_comma == (delimiter_ == ';') && decimal_marks_.empty();
  for (const auto& [first, is_decimal, whole_digits] : columns_) {
    if (first.line == 0 || is_decimal ||
        (is_shown ? whole_digits != 3 : is_usual && whole_digits == 0))
      continue;
    refuse("{}, line {}: the {} in {} could mark decimals or thousands. {}", source, first.line,
           has_comma ? "comma" : "point", quote(first.number), remedy);
  }
}

}  // namespace tercet::table
