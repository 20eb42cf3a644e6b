#include "host/models/header/link_inputs.hpp"

#include <algorithm>
#include <fstream>

#include "host/io/table/cell_text.hpp"
#include "host/models/header/cache.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;
using Words = Toolchain::Words;

// Opens response files and -Wl, lists, and joins -L and -l to their values.
void add_arguments(const Words& words, Words& arguments, WatchedFiles& watched, int depth = 0) {
  constexpr int deepest = 8;
  for (const std::string& word : words) {
    if (word.starts_with("-Wl,")) {
      const auto parts = table::split_list(word, ",");
      add_arguments(Words(parts.begin() + 1, parts.end()), arguments, watched, depth);
    } else if (word.starts_with('@') && depth < deepest && watched.add(word.substr(1))) {
      add_arguments(unquoted_words(read_file(word.substr(1))), arguments, watched, depth + 1);
    } else if (!arguments.empty() && (arguments.back() == "-L" || arguments.back() == "-l")) {
      arguments.back() += word;
    } else {
      arguments.push_back(word);
    }
  }
}

// The folders of a line such as LIBRARY_PATH=a:b in a compiler's output.
std::vector<fs::path> folders_in(std::string_view log, std::string_view variable) {
  const std::size_t start = log.find(variable);
  if (start == log.npos) return {};
  log.remove_prefix(start + variable.size());
  const auto folders = table::split_list(log.substr(0, log.find_first_of("\"\n")), ":");
  return {folders.begin(), folders.end()};
}

class LinkSearch {
 public:
  LinkSearch(const Words& arguments, WatchedFiles& watched) : watched_(watched) {
    for (const std::string& word : arguments) {
      if (word.starts_with("-L")) folders_.emplace_back(word.substr(2));
    }
    folders_.emplace_back("/usr/local/lib");  // The linker's own, which the driver does not name.
  }

  // Returns the objects and libraries that these name.
  std::vector<fs::path> watch(const Words& arguments) {
    found_.clear();
    followed_.clear();
    for (const std::string& word : arguments) {
      if (word.starts_with("-l")) {
        watch_library(word.substr(2));
      } else if (const fs::path file = word.substr(word[0] == '-' ? word.find('=') + 1 : 0);
                 is_file(file)) {
        watch_file(file);
      }
    }
    return found_;
  }

 private:
  static bool is_file(const fs::path& file) {
    std::error_code error;
    return fs::is_regular_file(file, error);
  }

  // Both kinds, as far as the first folder with a static one, since -Bstatic may be in force.
  void watch_library(const std::string& name) {
    for (const fs::path& folder : folders_) {
      if (name.starts_with(':')) {
        if (watch_file(folder / name.substr(1))) return;
      } else {
        watch_file(folder / ("lib" + name + ".so"));
        if (watch_file(folder / ("lib" + name + ".a"))) return;
      }
    }
  }

  bool watch_file(const fs::path& file) {
    if (!watched_.add(file)) return false;
    if (!followed_.insert(fs::canonical(file)).second) return true;
    std::string text(1 << 16, '\0');
    std::ifstream(file, std::ios::binary).read(text.data(), std::ssize(text));
    const bool holds_code = text.starts_with("\177ELF") || text.starts_with("!<arch>");
    if (holds_code) found_.push_back(file);
    const fs::path kind = file.extension();
    if (holds_code || (kind != ".a" && kind != ".so" && kind != ".ld")) return true;
    // A thin archive or a linker script, which names other files.
    std::ranges::replace_if(
        text, [](char c) { return c == '\0' || table::is_one_of(c, "(),"); }, ' ');
    for (std::string word : unquoted_words(text)) {
      if (word.ends_with('/')) word.pop_back();
      if (word.starts_with("-l")) watch_library(word.substr(2));
      if (is_file(file.parent_path() / word)) watch_file(file.parent_path() / word);
    }
    return true;
  }

  WatchedFiles& watched_;
  std::vector<fs::path> folders_;
  std::vector<fs::path> found_;
  std::set<fs::path> followed_;
};

bool is_system_library(const fs::path& file, const std::vector<fs::path>& system_folders) {
  const std::string path = fs::canonical(file);
  return path.starts_with("/usr/lib") || path.starts_with("/usr/local/lib") ||
         path.starts_with("/lib") ||
         std::ranges::any_of(system_folders, [&](const fs::path& folder) {
           std::error_code error;
           return fs::equivalent(folder, file.parent_path(), error);
         });
}

}  // namespace

std::vector<fs::path> watch_link(const Toolchain& toolchain, const std::string& plan,
                                 WatchedFiles& watched) {
  for (const fs::path& program : toolchain.programs()) watched.add(program);
  for (const fs::path& folder : folders_in(plan, "COMPILER_PATH=")) {
    for (const char* name : {"cc1plus", "as", "ld", "specs"}) watched.add(folder / name);
  }
  Words own;
  add_arguments(toolchain.flags(), own, watched);
  Words all = own;
  add_arguments(unquoted_words(plan), all, watched);
  for (const fs::path& folder : folders_in(plan, "LIBRARY_PATH="))
    all.push_back("-L" + folder.string());
  // The plan names its output and its source, which are no inputs.
  std::erase_if(all, [](const std::string& word) { return word == "a.out" || word == "null"; });
  LinkSearch search(all, watched);
  search.watch(all);
  std::vector<fs::path> files = search.watch(own);
  const auto system_folders = folders_in(toolchain.default_search(), "LIBRARY_PATH=");
  std::erase_if(files,
                [&](const fs::path& file) { return is_system_library(file, system_folders); });
  return files;
}

}  // namespace tercet
