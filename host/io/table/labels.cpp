#include "host/io/table/labels.hpp"

#include <utf8proc.h>

#include <cmath>
#include <memory>
#include <set>
#include <unordered_map>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/numbers.hpp"

namespace tercet::table {
namespace {

// Returns the label in Unicode's form NFKC, with single spaces and no full stop at the end.
std::string folded(std::string_view label, bool keeps_case) {
  const int options = UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_IGNORE;
  utf8proc_uint8_t* mapped = nullptr;
  const auto length = utf8proc_map(
      reinterpret_cast<const utf8proc_uint8_t*>(label.data()), std::ssize(label), &mapped,
      static_cast<utf8proc_option_t>(keeps_case ? options : options | UTF8PROC_CASEFOLD));
  const std::unique_ptr<void, void (*)(void*)> owner(mapped, std::free);
  std::string letters;
  for (const char c :
       length < 0 ? label : std::string_view(reinterpret_cast<char*>(mapped), length))
    if (!is_blank(c) || !letters.ends_with(' ')) letters += is_blank(c) ? ' ' : c;
  if (letters.size() > 1 && letters.back() == '.') letters.pop_back();
  return letters;
}

std::string key_of(std::string_view label, bool is_declared) {
  const std::string lower = folded(label, false);
  bool is_genotype = lower.size() % 2 == 0;
  for (std::size_t i = 0; is_genotype && i < lower.size(); i += 2)
    is_genotype = lower[i] == lower[i + 1];
  const bool case_counts = lower.size() == 1 || (is_declared && (lower.size() == 2 || is_genotype));
  return case_counts ? folded(label, true) : lower;
}

}  // namespace

std::pair<double, std::string> label_order(std::string_view label) {
  const std::optional<double> number = parse_number(label);
  return {number && std::isfinite(*number) ? *number : HUGE_VAL, std::string(label)};
}

std::vector<Lookalikes> find_lookalikes(std::span<const std::string> labels, bool is_declared) {
  std::vector<Lookalikes> found;
  const auto add = [&](std::size_t first, std::size_t second, std::string_view difference) {
    found.push_back({first, second,
                     fmt::format("the labels {} and {} differ only in {}. Spell them alike, or "
                                 "rename one.",
                                 quote(labels[first]), quote(labels[second]), difference)});
  };
  std::unordered_map<std::string, std::size_t> seen;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const auto [same, is_new] = seen.emplace(key_of(labels[i], is_declared), i);
    if (!is_new) add(same->second, i, "case, spacing, Unicode form or a full stop");
  }
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::string_view bare = before_comment(labels[i]);
    const auto same = bare == labels[i] ? seen.end() : seen.find(key_of(bare, is_declared));
    if (same != seen.end()) add(same->second, i, "what may be a comment");
  }
  return found;
}

void refuse_lookalikes(std::span<const std::string> labels, std::string_view source,
                       std::string_view name, bool is_declared) {
  const std::set<std::string_view> set(labels.begin(), labels.end());
  const std::vector<std::string> distinct(set.begin(), set.end());
  const auto found = find_lookalikes(distinct, is_declared);
  if (found.empty()) return;
  const bool would_pass = find_lookalikes(distinct, true).empty();
  refuse("{}, column {}: {}{}", source, quote(name), found[0].fault,
         would_pass ? " If case counts, name the column in --categorical." : "");
}

}  // namespace tercet::table
