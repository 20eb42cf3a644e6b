#include "host/io/export/text.hpp"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

#include "host/io/export/tex.hpp"

namespace tercet {
namespace {

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }

// In UTF-8, all but the blocks that hold Unicode's spaces and punctuation.
bool starts_letter(std::string_view text) {
  if ((text[0] & 0x80) == 0) return is_alphanumeric(text[0]);
  return text.find_first_of("\xC2\xE1\xE2") != 0 && !text.starts_with("\xE3\x80");
}

std::string identifier(const std::string& name) {
  std::string plain;
  bool is_letter = false;
  for (std::size_t k = 0; k < name.size(); ++k) {
    if ((name[k] & 0xC0) != 0x80) is_letter = starts_letter(std::string_view(name).substr(k, 2));
    if (is_letter) {
      plain += name[k];
    } else if (!plain.empty() && plain.back() != '_') {
      plain += '_';
    }
  }
  if (plain.ends_with('_')) plain.pop_back();
  return plain.empty() || (plain[0] >= '0' && plain[0] <= '9') ? 'p' + plain : plain;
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

std::string paramnames(std::span<const std::string> identifiers, const RunRecord& run) {
  const std::set<std::string> derived(run.derived.begin(), run.derived.end());
  std::string text;
  for (std::size_t i = 0; i < run.names.size(); ++i) {
    const std::string& name = run.names[i];
    text += fmt::format("{}{}\t{}\n", identifiers[i], derived.contains(name) ? "*" : "",
                        as_paramnames_math(name, run.label_of(name)));
  }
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
