// Defined by cmake/EmbedHeaders.cmake.
#pragma once

#include <span>
#include <string_view>

namespace tercet {

struct EmbeddedHeader {
  std::string_view path;
  std::string_view text;
};

std::span<const EmbeddedHeader> embedded_headers();
std::string_view embedded_headers_hash();

}  // namespace tercet
