#include "host/models/header/toolchain.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <iterator>
#include <sstream>

#include "host/base/hash.hpp"
#include "host/base/input_error.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/models/header/cache.hpp"
#include "host/models/header/compiler_log.hpp"
#include "host/models/header/remedies.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;
using Words = Toolchain::Words;

Words split_at_spaces(const std::string& text) {
  std::istringstream stream(text);
  return {std::istream_iterator<std::string>(stream), {}};
}

Words joined(std::initializer_list<Words> parts) {
  Words all;
  for (const Words& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

fs::path find_program(const std::string& name) {
  if (name.find('/') != name.npos) return name;
  const std::string folders = environment_value("PATH");
  for (const std::string_view folder : table::split_list(folders, ":")) {
    if (fs::path file = fs::path(folder) / name; access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

}  // namespace

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

Words unquoted_words(const std::string& text) {
  std::istringstream stream(text);
  Words words;
  for (std::string word; stream >> std::quoted(word);) words.push_back(word);
  return words;
}

Toolchain::Toolchain(const std::string& file, const std::string& flags)
    : header_(fs::absolute(file).lexically_normal()),
      command_(split_at_spaces(environment_value("CXX"))),
      flags_(split_at_spaces(flags)) {
  if (access(file.c_str(), R_OK) != 0)
    throw InputError(fmt::format("Cannot open {}: {}.", file, std::strerror(errno)));
  if (!fs::is_regular_file(file))
    throw InputError(fmt::format("{} is not a file. Give the path of a model's header.", file));
  if (read_file(file).find('\0') != std::string::npos)
    throw InputError(fmt::format("{} has NUL bytes, as UTF-16 has. Save it as UTF-8 text.", file));

  if (command_.empty()) command_ = {"c++"};
  const auto first_option = std::find_if(command_.begin() + 1, command_.end(),
                                         [](const std::string& word) { return word[0] == '-'; });
  options_.assign(first_option, command_.end());
  command_.erase(first_option, command_.end());
}

Words Toolchain::flags() const { return joined({options_, flags_}); }

std::vector<fs::path> Toolchain::programs() const {
  Words names = joined({command_, {"as", "ld"}});
  for (const std::string& flag : flags()) {
    if (flag.starts_with("-fuse-ld=")) names.push_back("ld." + flag.substr(flag.find('=') + 1));
  }
  std::vector<fs::path> files(names.size());
  std::ranges::transform(names, files.begin(), find_program);
  return files;
}

bool Toolchain::is_wrapped() const {
  std::error_code error;
  const fs::path program = fs::canonical(find_program(command_[0]), error);
  const std::string name = program.filename();
  std::string magic(4, '\0');
  std::ifstream(program, std::ios::binary).read(magic.data(), std::ssize(magic));
  const bool is_driver =
      name.find("g++") != name.npos || name.starts_with("c++") || name.starts_with("clang");
  return command_.size() > 1 || !is_driver || magic != "\177ELF";
}

// Messages are read here, so they must be in English. DEPENDENCIES_OUTPUT would write a file.
ProcessResult Toolchain::run(const Words& command, Environment environment) const {
  environment.insert({{"LC_ALL", "C"},
                      {"LANGUAGE", {}},
                      {"DEPENDENCIES_OUTPUT", {}},
                      {"SUNPRO_DEPENDENCIES", {}}});
  ProcessResult result =
      run_process(joined({command_, command}), {std::move(environment), /*captures=*/true});
  if (result.start_error != 0) {
    throw InputError(
        fmt::format("cannot run the compiler {}: {}. Install g++, or set CXX to a C++20 compiler.",
                    command_[0], std::strerror(result.start_error)));
  }
  if (result.was_killed) throw std::runtime_error("the compiler was killed.");
  result.errors += result.output;  // A wrapper may join the two.
  return result;
}

ProcessResult Toolchain::compile(const std::string& source, const Words& options,
                                 const fs::path& folder) const {
  write_file(folder / "model.cpp", source);
  return run(joined({options_,
                     {"-std=c++20", "-fPIC", "-fvisibility=hidden", "-fno-math-errno",
                      "-fno-trapping-math", "-w", "-DTERCET_COMPILING_MODEL", "-isystem",
                      library_headers(), "-include", header_, folder / "model.cpp"},
                     options,
                     flags_,
                     {"-fdiagnostics-color=never"}}));
}

std::string Toolchain::plan() const {
  const std::string mark = "/././";  // In the names of temporary files, which differ each time.
  const std::string temporary = environment_value("TMPDIR");
  const ProcessResult result =
      run(joined({options_, {"-###", "-shared", "-x", "c++", "/dev/null", "-x", "none"}, flags_}),
          {{"TMPDIR", (access(temporary.c_str(), W_OK) == 0 ? temporary : "/tmp") + mark}});
  std::string plan;
  std::istringstream lines(result.errors);
  for (std::string line; std::getline(lines, line); plan += '\n') {
    for (const std::string& word : unquoted_words(line)) {
      if (word.find(mark) == word.npos && word.find("-compilation-dir=") == word.npos)
        plan += fmt::format("\"{}\" ", word);
    }
  }
  return plan;
}

std::string Toolchain::default_search() const {
  // These choose the system's headers, and do not add the user's.
  const auto chooses_system = [](std::string_view flag) {
    return flag.find('=') != flag.npos &&
           (flag.starts_with("--sysroot") || flag.starts_with("-stdlib") ||
            flag.starts_with("--gcc-") || flag.starts_with("--target"));
  };
  Words command = {"-E", "-v", "-x", "c++", "/dev/null"};
  std::ranges::copy_if(flags(), std::back_inserter(command), chooses_system);
  const ProcessResult result =
      run(command, {{"CPATH", {}}, {"CPLUS_INCLUDE_PATH", {}}, {"LIBRARY_PATH", {}}});
  if (!result.succeeded) refuse(result.errors);
  return result.errors;
}

void Toolchain::refuse(const std::string& log) const {
  if (log.find("TercetModel") < log.find('\n', log.find(" error: ")) &&
      log.find(" error: ") != log.npos) {
    throw InputError(fmt::format(
        "{} must include <tercet/model.hpp> and define one model, with TERCET_MODEL(Name, m).",
        fs::proximate(header_).string()));
  }
  const std::string error = first_error(log, library_folder());
  throw InputError(fmt::format("{}\n{}The compiler's whole output is in {}", error,
                               remedy_for(error),
                               cache_text(to_hex(hash_text(log)) + ".log", log).string()));
}

}  // namespace tercet
