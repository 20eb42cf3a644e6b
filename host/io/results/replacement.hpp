// Data sets that are to replace a result gather in a hidden folder, until their table is whole.
#pragma once

#include <filesystem>

namespace tercet {

inline std::filesystem::path replacement_folder(const std::filesystem::path& out) {
  return out / ".replacement";
}

// Makes that folder, with no rows or manifest, as the latest work in `out`.
void begin_replacement(const std::filesystem::path& out);

// Whether it has a manifest, and no single run has worked in `out` since it began.
bool is_being_replaced(const std::filesystem::path& out);

}  // namespace tercet
