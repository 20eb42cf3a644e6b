#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>

namespace tercet {

// For a note, such as "a, b and c", or "a, b, c, d, e and 20 more".
inline std::string some_names(std::span<const std::string> names) {
  constexpr std::size_t most = 5;
  if (names.size() < 2) return fmt::to_string(fmt::join(names, ""));
  const std::size_t listed = std::min(most, names.size() - 1);
  const std::size_t rest = names.size() - listed;
  return fmt::format("{} and {}", fmt::join(names.first(listed), ", "),
                     rest > 1 ? fmt::format("{} more", rest) : names.back());
}

}  // namespace tercet
