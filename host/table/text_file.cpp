#include "host/table/text_file.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

#include "host/memory.hpp"
#include "host/table/limits.hpp"
#include "host/table/refuse.hpp"

namespace tercet::table {

std::string read_text_file(const std::filesystem::path& file) {
  const std::string source = file.string();
  const auto require_size = [&](std::size_t bytes) {
    if (bytes > max_file_bytes) {
      refuse("{} is larger than the limit of {} GiB. {}", source, max_file_bytes >> 30,
             shorten_table);
    }
    require_memory(2.0 * bytes, source, shorten_table);
  };
  std::error_code no_size;
  if (std::filesystem::is_directory(file, no_size)) {
    refuse("{} is a directory. Give the path of a file.", source);
  }
  std::ifstream stream(file, std::ios::binary);
  if (!stream) refuse("Cannot open {}: {}.", source, std::generic_category().message(errno));

  std::string text;
  if (const auto size = std::filesystem::file_size(file, no_size); !no_size) {
    require_size(size);
    text.reserve(size);
  }
  // A pipe has no size and may never end, so each block is checked as it comes.
  std::string block(1 << 16, '\0');
  while (stream.read(block.data(), std::ssize(block)) || stream.gcount() > 0) {
    const std::string_view bytes(block.data(), stream.gcount());
    require_text(bytes, source);
    require_size(text.size() + bytes.size());
    text += bytes;
  }
  if (stream.bad()) refuse("Cannot read {}: {}.", source, std::generic_category().message(errno));
  return text;
}

void require_text(std::string_view bytes, std::string_view source) {
  if (bytes.find('\0') == std::string_view::npos) return;
  refuse("{} has NUL bytes, as UTF-16, spreadsheet and compressed files do. Save it as UTF-8 text.",
         source);
}

}  // namespace tercet::table
