#include "host/models/header/compiler_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <optional>

#include "host/io/table/cell_text.hpp"

namespace tercet {
namespace {

struct Place {
  std::string file;
  int line = 0;
};

// GCC and Clang write file:12:5:, and NVRTC file(12):.
std::optional<Place> own_place(std::string_view text, const std::filesystem::path& library) {
  if (!text.starts_with('/') || text.starts_with(library.string()) ||
      text.find(".partial/model.cpp") != text.npos || text.starts_with("/usr/include/") ||
      text.starts_with("/usr/lib") || text.starts_with("/usr/local/include/"))
    return std::nullopt;
  for (std::size_t end = 0; (end = text.find_first_of(":(", end + 1)) != text.npos;) {
    Place place = {std::string(text.substr(0, end))};
    const auto parsed =
        std::from_chars(text.data() + end + 1, text.data() + text.size(), place.line);
    std::error_code error;
    if (parsed.ec == std::errc() && std::filesystem::is_regular_file(place.file, error))
      return place;
  }
  return std::nullopt;
}

std::string source_line(const Place& place) {
  std::ifstream stream(place.file);
  std::string text;
  for (int line = 0; line < place.line; ++line) std::getline(stream, text);
  return text.substr(0, 200);
}

}  // namespace

std::string first_error(std::string_view log, const std::filesystem::path& library) {
  constexpr std::size_t longest = 300;
  const std::vector<std::string_view> lines = table::split_list(log, "\n");
  const auto is_error = [](std::string_view line) { return line.find(" error: ") != line.npos; };
  const auto is_own = [&](std::string_view line) { return own_place(line, library).has_value(); };
  auto error = std::ranges::find_if(lines, is_error);
  // A wrapper may set a language of its own.
  if (error == lines.end()) error = std::ranges::find_if(lines, is_own);
  if (error == lines.end() || error->starts_with("collect2"))
    return std::string(log.substr(0, 3 * longest));
  const std::string_view message =
      error->substr(error->find(is_error(*error) ? " error: " : " ") + 1, longest);

  // GCC lists the calls that led to an error in a template before it, and Clang after it.
  std::optional<Place> place = own_place(*error, library);
  for (auto line = lines.begin(); !place && line != lines.end(); ++line)
    place = own_place(*line, library);
  if (!place) return std::string(error->substr(0, longest));
  return fmt::format("{}:{}: {}\n{:5} | {}", std::filesystem::proximate(place->file).string(),
                     place->line, message, place->line, source_line(*place));
}

bool points_into_model(std::string_view log, const std::filesystem::path& library) {
  return std::ranges::any_of(table::split_list(log, "\n"), [&](std::string_view line) {
    return own_place(line, library).has_value();
  });
}

}  // namespace tercet
