#include "host/table/cell_text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace tercet::table {
namespace {

// Of one character of several bytes.
char32_t decode(std::string_view bytes) {
  char32_t code = static_cast<unsigned char>(bytes[0]) & (0x7FU >> bytes.size());
  for (const char byte : bytes.substr(1)) code = code << 6 | (byte & 0x3F);
  return code;
}

// The bytes of the first character, or 0 for a control character or broken UTF-8.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const std::size_t length = std::countl_one(lead);
  if (length == 0) return lead >= ' ' && lead != 0x7F ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
  }
  const char32_t code = decode(text.substr(0, length));
  constexpr std::array<char32_t, 3> smallest{0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= smallest[length - 2] && code <= 0x10FFFF && !surrogate ? length : 0;
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
    text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
  }
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
    text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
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
  std::string key = lower_case(trim(name));
  std::erase_if(key, [](char c) { return is_one_of(c, " \t\r\n_-."); });
  return key;
}

std::string header_key(std::string_view name) {
  const bool has_unit = name.ends_with(')') || name.ends_with(']');
  return name_key(has_unit ? name.substr(0, name.find_first_of("([")) : name);
}

bool starts_with_spreadsheet_error(std::string_view text) {
  constexpr std::array errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"};
  return std::ranges::any_of(errors, [&](const char* error) { return text.starts_with(error); });
}

bool is_missing(std::string_view cell) {
  constexpr std::array markers{"", "?", "na", "n/a", "nan", "null", "none", "missing", "\\nodata"};
  return std::ranges::count(markers, name_key(cell)) > 0 || starts_with_spreadsheet_error(cell);
}

bool is_printable_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::u32string code_points(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) {
    const std::size_t length = std::max<std::size_t>(printable_length(text), 1);
    codes += length > 1 ? decode(text.substr(0, length)) : static_cast<unsigned char>(text[0]);
    text.remove_prefix(length);
  }
  return codes;
}

std::string undouble_quotes(std::string_view cell) {
  std::string text;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1) {
    text += cell[i];
  }
  return text;
}

std::string quote(std::string_view text) {
  constexpr int max_characters = 40;
  std::string shown = "'";
  for (int count = 0; count < max_characters && !text.empty(); ++count) {
    const std::size_t length = printable_length(text);
    shown += length > 0 ? text.substr(0, length) : is_blank(text[0]) ? " " : "?";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown + (text.empty() ? "'" : "...'");
}

}  // namespace tercet::table
