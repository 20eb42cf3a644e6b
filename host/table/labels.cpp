#include "host/table/labels.hpp"

#include <clocale>
#include <cwctype>
#include <set>
#include <unordered_map>

#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"

namespace tercet::table {
namespace {

// In lower case and ordinary width, with single spaces and no full stop at the end.
std::u32string folded(std::string_view label) {
  static const auto unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  std::u32string letters;
  for (char32_t code : code_points(label)) {
    if (code >= 0xFF01 && code <= 0xFF5E) code -= 0xFF01 - '!';
    const bool is_space = code == ' ' || code == '\t' || code == U'\u00A0';
    if (is_space && letters.ends_with(' ')) continue;
    const auto lower = unicode != nullptr ? towlower_l(code, unicode) : towlower(code);
    letters += is_space ? U' ' : static_cast<char32_t>(lower);
  }
  if (letters.size() > 1 && letters.back() == '.') letters.pop_back();
  return letters;
}

struct Skeleton {
  std::u32string letters;  // With one stand-in for every accented letter.
  int separate_accents = 0;
};

Skeleton skeleton_of(const std::u32string& label) {
  constexpr char32_t accented = 0;
  Skeleton skeleton;
  for (const char32_t code : label) {
    if (code >= 0x300 && code <= 0x36F && !skeleton.letters.empty() &&
        skeleton.letters.back() < 0x80) {
      skeleton.letters.back() = accented;
      ++skeleton.separate_accents;
    } else {
      const bool composed = (code >= 0xC0 && code <= 0x24F) || (code >= 0x1E00 && code <= 0x1EFF);
      skeleton.letters += composed ? accented : code;
    }
  }
  return skeleton;
}

}  // namespace

std::vector<Lookalikes> find_lookalikes(std::span<const std::string> labels) {
  std::vector<Lookalikes> found;
  const auto add = [&](std::size_t first, std::size_t second, std::string_view difference) {
    found.push_back({first, second,
                     fmt::format("the labels {} and {} differ only in {}. Spell them alike, or "
                                 "rename one.",
                                 quote(labels[first]), quote(labels[second]), difference)});
  };
  std::unordered_map<std::u32string, std::size_t> by_letters;
  std::unordered_map<std::u32string, std::pair<std::size_t, int>> by_skeleton;
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const std::u32string letters = folded(labels[i]);
    const auto [same, is_new] = by_letters.emplace(letters, i);
    if (!is_new && letters.size() > 1) add(same->second, i, "case, spacing, width or a full stop");
    const auto [bones, accents] = skeleton_of(letters);
    if (bones == letters) continue;
    const auto [other, other_accents] = by_skeleton.try_emplace(bones, i, accents).first->second;
    if (accents != other_accents) add(other, i, "their accents, or in how Unicode encodes those");
  }
  return found;
}

void refuse_lookalikes(std::span<const std::string> labels, std::string_view source,
                       std::string_view name) {
  const std::set<std::string_view> distinct(labels.begin(), labels.end());
  const auto found = find_lookalikes(std::vector<std::string>(distinct.begin(), distinct.end()));
  if (!found.empty()) refuse("{}, column {}: {}", source, quote(name), found[0].fault);
}

}  // namespace tercet::table
