#include "host/io/table/screens.hpp"

#include <fmt/format.h>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet::table {
namespace {

// Nines, such as -9, 99.99 and -9999, the ends of 16-bit integers, and fill values such as 1e20.
bool looks_like_placeholder(double value) {
  constexpr std::array others{-999.25,  -888.0,   -8888.0, -777.0,
                              -32768.0, -32767.0, 32767.0, 65535.0};
  const double size = std::abs(value);
  if (size < 9 || value == 9 || std::isinf(size)) return false;
  if (size >= 1e20 || std::ranges::count(others, value) > 0) return true;
  if (size < 0.8999 * std::pow(10, std::ceil(std::log10(size)))) return false;
  // Seven digits forgive a value that was stored in single precision.
  const std::string digits = fmt::format("{:.{}g}", size, size < 1e7 ? 7 : 17);
  return digits.find_first_not_of("9.") == digits.npos;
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
  if (looks_like_placeholder(value)) {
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
    // A fill value is far past any measurement. Luminosities and masses just span many decades.
    const double range = (high_ - low_) * (std::abs(value) >= 1e20 ? 1e12 : 1);
    const bool is_apart = value > high_ + range || value < low_ - range || (value < 0 && low_ >= 0);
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

DecimalMarks::DecimalMarks(const Dialect& dialect, std::size_t columns)
    : delimiter_(dialect.delimiter), kinds_(columns) {
  marks_[0].is_decimal = is_one_of('.', dialect.decimal_marks);
  marks_[1].is_decimal = is_one_of(',', dialect.decimal_marks);
}

void DecimalMarks::note(std::string_view number, std::size_t column, std::size_t line) {
  const int kind = is_one_of('.', number) ? 0 : is_one_of(',', number) ? 1 : 2;
  const int kinds = kinds_[column] = static_cast<char>(kinds_[column] | 1 << kind);
  if (kinds > 4) marks_[(kinds & 1) != 0 ? 0 : 1].is_beside_whole = true;
  if (kind == 2) return;
  Mark& mark = marks_[kind];
  if (mark.line == 0) {
    mark.example = number;
    mark.line = line;
  }
  mark.is_decimal = mark.is_decimal || !could_group_thousands(number);
}

void DecimalMarks::require_unambiguous(std::string_view source) const {
  constexpr std::string_view remedy =
      "Name the decimal mark with --decimal point or --decimal comma.";
  const auto& [point, comma] = marks_;
  if (point.line > 0 && comma.line > 0) {
    refuse("{}, line {}: {} has a comma, but {} on line {} has a point. {}", source, comma.line,
           quote(comma.example), quote(point.example), point.line, remedy);
  }
  // Spreadsheets write semicolons exactly where the comma is the decimal mark.
  const bool has_comma = comma.line > 0;
  const Mark& used = has_comma ? comma : point;
  const bool is_usual = has_comma == (delimiter_ == ';') && !(has_comma ? point : comma).is_decimal;
  if (used.line == 0 || used.is_decimal || (is_usual && !used.is_beside_whole)) return;
  refuse("{}, line {}: the {} in {} could mark decimals or thousands. {}", source, used.line,
         has_comma ? "comma" : "point", quote(used.example), remedy);
}

}  // namespace tercet::table
