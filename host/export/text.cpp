#include "host/export/text.hpp"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

namespace tercet {
namespace {

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

std::string identifier(const std::string& name) {
  std::string plain;
  for (const char c : name) {
    if (is_alphanumeric(c)) {
      plain += c;
    } else if (!plain.empty() && plain.back() != '_') {
      plain += '_';
    }
  }
  if (plain.ends_with('_')) plain.pop_back();
  return plain.empty() || std::isdigit(plain[0]) != 0 ? 'p' + plain : plain;
}

// Whatever TeX or GetDist would act on becomes a space.
std::string tex_label(const std::string& name) {
  constexpr std::string_view harmless = "[]().,+-/:=";
  std::string label;
  for (const char c : name) {
    const bool is_plain = is_alphanumeric(c) || (c & 0x80) != 0 || harmless.find(c) != name.npos;
    label += is_plain ? std::string(1, c) : c == '_' ? "\\_" : "\\ ";
  }
  return "\\mathrm{" + label + '}';
}

}  // namespace

std::vector<std::string> identifiers(std::span<const std::string> names,
                                     std::set<std::string> taken) {
  // Names that need no change have the first claim.
  std::vector<std::string> all(names.size());
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (identifier(names[i]) == names[i] && taken.insert(names[i]).second) all[i] = names[i];
  }
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!all[i].empty()) continue;
    all[i] = identifier(names[i]);
    while (!taken.insert(all[i]).second) all[i] += fmt::format("_{}", i + 1);
  }
  return all;
}

std::string paramnames(std::span<const std::string> identifiers,
                       std::span<const std::string> names) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i)
    text += fmt::format("{}\t{}\n", identifiers[i], tex_label(names[i]));
  return text;
}

std::string rows_text(std::span<const std::span<const double>> columns, std::size_t first,
                      std::size_t count, char separator) {
  std::string text;
  char digits[32];
  for (std::size_t row = first; row < first + count; ++row) {
    for (const std::span<const double> column : columns) {
      text.append(digits, std::to_chars(digits, std::end(digits), column[row]).ptr);
      text += separator;
    }
    text.back() = '\n';
  }
  return text;
}

}  // namespace tercet
