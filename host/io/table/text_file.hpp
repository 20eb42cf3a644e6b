// Loads a file or pipe into memory. The name "-" is standard input. Faults throw InputError.
#pragma once

#include <filesystem>
#include <string>

#include "host/base/input_error.hpp"

namespace tercet::table {

// A table that Python can read, by a function of a module.
struct BinaryTable : InputError {
  using InputError::InputError;
  std::string module;
  std::string function;
};

// A user's text, plain or gzipped, as UTF-8.
std::string read_text_file(const std::filesystem::path& path,
                           const std::string& encoding = "UTF-8");

}  // namespace tercet::table
