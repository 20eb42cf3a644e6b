// A folder for files that are derived from a run, and can be made again.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace tercet {

struct OutputFolder {
  std::filesystem::path path;
  std::vector<std::string> patterns;  // Of the files that will be written, as in a shell.

  // Throws InputError if there are such files.
  void require_vacant() const;

  // Throws InputError if it cannot be written to.
  void make() const;

  // Makes the folder, and removes such files, which would pass for part of the new ones.
  void clear() const;
};

}  // namespace tercet
