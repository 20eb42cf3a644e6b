#include "host/io/table/cell_text.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace tercet::table {

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space)))
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space)))
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  return text;
}

std::string_view before_comment(std::string_view cell) {
  return trim(cell.substr(0, std::min(cell.find(" # "), cell.find("\t# "))));
}

std::vector<std::string_view> split_list(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const std::size_t end = text.find(separator);
    parts.push_back(trim(text.substr(0, end)));
    if (end == text.npos) return parts;
    text.remove_prefix(end + separator.size());
  }
}

std::string name_key(std::string_view name) {
  std::string key;
  for (const char c : trim(name)) {
    if (!is_one_of(c, " \t\r\n_-.")) key += c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
  }
  return key;
}

std::string header_key(std::string_view name) {
  name = before_comment(name);
  const bool has_unit = name.ends_with(')') || name.ends_with(']');
  return name_key(has_unit ? name.substr(0, name.find_first_of("([")) : name);
}

bool is_missing(std::string_view cell) {
  constexpr std::array markers{"",     "?",    "na",      "n/a",  "nan", "nat",     "null",
                               "none", "<na>", "missing", "#n/a", "#nv", "\\nodata"};
  if (!cell.empty() && is_digit(cell.back())) return false;
  const bool is_error = cell.starts_with('#') && is_one_of(cell.back(), "!?");
  return is_error || std::ranges::count(markers, name_key(cell)) > 0;
}

bool begins_like_number(std::string_view cell) {
  while (!cell.empty()) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(cell.data()),
                                         std::ssize(cell), &code);
    const utf8proc_category_t kind = length > 0 ? utf8proc_category(code) : UTF8PROC_CATEGORY_CN;
    const bool is_sign = kind == UTF8PROC_CATEGORY_SM || kind == UTF8PROC_CATEGORY_SC ||
                         kind == UTF8PROC_CATEGORY_PD || code == '.';
    if (!is_sign) return kind == UTF8PROC_CATEGORY_ND;
    cell.remove_prefix(length);
  }
  return false;
}

bool is_summary_label(std::string_view cell) {
  constexpr std::array<std::string_view, 13> labels{
      "total", "totals", "grandtotal", "subtotal", "sum",    "mean",   "average",
      "avg",   "median", "std",        "stdev",    "stddev", "overall"};
  if (cell.empty() || is_digit(cell[0]) || cell.size() > 40) return false;
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return cell.ends_with(" Total") || std::ranges::count(labels, name_key(cell)) > 0;
}

std::string quote(std::string_view text) {
  constexpr int max_characters = 40;
  std::string shown = "'";
  for (int count = 0; count < max_characters && !text.empty(); ++count) {
    utf8proc_int32_t code = 0;
    const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                         std::ssize(text), &code);
    const bool is_printable = length > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;
    shown += is_printable ? text.substr(0, length) : is_blank(text[0]) ? " " : "?";
    text.remove_prefix(std::max<std::ptrdiff_t>(length, 1));
  }
  return shown + (text.empty() ? "'" : "...'");
}

}  // namespace tercet::table
