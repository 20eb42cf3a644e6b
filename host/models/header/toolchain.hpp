// The system's C++ compiler, with one model's header and flags.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/base/process.hpp"

namespace tercet {

class Toolchain {
 public:
  using Words = std::vector<std::string>;

  // Throws InputError.
  Toolchain(const std::string& file, const std::string& flags);

  const std::filesystem::path& header() const { return header_; }
  // The options in $CXX, and then the user's flags.
  Words flags() const;

  // The files that $PATH gives for the compiler, its wrappers, the assembler and the linker.
  std::vector<std::filesystem::path> programs() const;
  // Whether $CXX is anything but GCC or Clang itself, so that it may run any compiler.
  bool is_wrapped() const;

  // Compiles `source`, after the header, as model.cpp in `folder`.
  ProcessResult compile(const std::string& source, const Words& options,
                        const std::filesystem::path& folder) const;
  // What the driver prints for -###: its version and commands, less the names of temporary files.
  std::string plan() const;
  // What it prints for -v without the user's include paths.
  std::string default_search() const;

  // Throws InputError, with the user's own line first.
  [[noreturn]] void refuse(const std::string& log) const;

 private:
  ProcessResult run(const Words& command, Environment environment = {}) const;

  std::filesystem::path header_;
  Words command_;  // $CXX up to its first option.
  Words options_;  // The rest of it.
  Words flags_;
};

// Empty if there is none.
std::string environment_value(const char* name);

// The words of a command line or a response file, with any double quotes taken off.
Toolchain::Words unquoted_words(const std::string& text);

}  // namespace tercet
