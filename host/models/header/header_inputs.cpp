#include "host/models/header/header_inputs.hpp"

#include <algorithm>

#include "host/io/table/cell_text.hpp"
#include "host/models/header/cache.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

fs::path resolved(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path, error), error);
}

// Its name within the folder, or empty if it lies elsewhere.
fs::path name_within(const fs::path& folder, const fs::path& file) {
  const fs::path name = file.lexically_relative(folder);
  return name.empty() || *name.begin() == ".." ? fs::path() : name;
}

// The files in rules for make, whose target is "model".
Paths prerequisites(std::string_view rules) {
  std::vector<std::string> files(1);
  for (std::size_t k = 0; k < rules.size(); ++k) {
    const bool escaped = k + 1 < rules.size() &&
                         ((rules[k] == '\\' && rules[k + 1] != '\n') || rules.substr(k, 2) == "$$");
    if (escaped || (rules[k] != ' ' && rules[k] != '\n' && rules[k] != '\\')) {
      files.back() += rules[escaped ? ++k : k];
    } else if (!files.back().empty()) {
      files.emplace_back();
    }
  }
  std::erase_if(files, [](const std::string& file) { return file.empty() || file == "model:"; });
  return {files.begin(), files.end()};
}

// From what a compiler prints for -v. Folders that do not exist come first, since their place is
// not told. Its words are not relied on, as a wrapper may translate them.
Paths include_path(std::string_view log) {
  Paths folders;
  bool in_list = false;
  while (!log.empty()) {
    const std::string_view line = log.substr(0, log.find('\n'));
    log.remove_prefix(std::min(line.size() + 1, log.size()));
    const bool is_heading = line.find("#include") != line.npos || line.find("<...>") != line.npos;
    in_list = is_heading || (in_list && line.starts_with(' '));
    fs::path folder = in_list && !is_heading ? line.substr(1) : "";
    if (line.starts_with("ignoring nonexistent directory \""))
      folder = table::split_list(line, "\"")[1];
    if (!folder.empty() && std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  return folders;
}

// All that stands in quotes or angle brackets in a directive. That covers __has_include, and
// includes under conditions that hold only for another build, as for a GPU.
Paths names_in_directives(std::string_view text) {
  Paths names;
  if (text.find('\0') != text.npos) return names;  // It is no header.
  for (const std::string_view line : table::split_list(text, "\n")) {
    if (!line.starts_with('#')) continue;
    for (std::size_t open = 0; (open = line.find_first_of("\"<", open + 1)) != line.npos;) {
      const std::size_t close = line.find(line[open] == '<' ? '>' : '"', open + 1);
      if (close == line.npos || close == open + 1) continue;
      names.emplace_back(line.substr(open + 1, close - open - 1));
      if (line[open] == '"') open = close;
    }
  }
  return names;
}

class HeaderSearch {
 public:
  HeaderSearch(const Toolchain& toolchain, WatchedFiles& watched)
      : toolchain_(toolchain), watched_(watched), library_(resolved(library_folder())) {
    for (const fs::path& folder : include_path(toolchain.default_search()))
      system_folders_.push_back(resolved(folder));
  }

  HeaderInputs run() && {
    // With several sources, this rule is of the last alone. Saved hashes depend on that.
    const fs::path rule = scratch_.path() / "rule";
    preprocess("", {"-MM", "-MF", rule});
    Paths plain = prerequisites(read_file(rule));
    if (!plain.empty()) inputs_.plain_files.assign(plain.begin() + 1, plain.end());

    // This pass has no -march, so that machines of several kinds agree on the user's files.
    std::set<fs::path> known;
    for (const fs::path& file : inputs_.plain_files) known.insert(resolved(file));
    const Paths included = files_in(preprocess("", {"-M", "-O1"}));
    for (const fs::path& file : included) {
      if (is_users(file) && known.insert(resolved(file)).second)
        inputs_.other_files.push_back(file);
    }

    const ProcessResult whole = preprocess(
        "#include <host/models/header/fast_program.hpp>\n#include "
        "<host/models/header/scalar_program.hpp>\n",
        {"-M", "-O3", "-march=native", "-v"});
    for (const fs::path& folder : include_path(whole.errors)) {
      const fs::path& real = search_.emplace_back(folder, resolved(folder)).second;
      if (real != library_ && std::ranges::count(system_folders_, real) == 0)
        inputs_.user_folders.push_back(folder);
    }
    for (const Paths& files : {inputs_.plain_files, included, files_in(whole)}) {
      for (const fs::path& file : files) watch(file);
    }
    return std::move(inputs_);
  }

 private:
  ProcessResult preprocess(const std::string& source, Toolchain::Words options) const {
    options.insert(options.end(), {"-MT", "model"});
    ProcessResult result = toolchain_.compile(source, options, scratch_.path());
    if (!result.succeeded) toolchain_.refuse(result.errors);
    return result;
  }

  Paths files_in(const ProcessResult& listing) const {
    const std::string_view text = listing.output;
    Paths files = prerequisites(text.substr(std::min(text.find("model:"), text.size())));
    // A wrapper may print words of its own.
    std::erase_if(files, [&](const fs::path& file) {
      std::error_code error;
      return file == scratch_.path() / "model.cpp" || !fs::is_regular_file(file, error);
    });
    return files;
  }

  bool is_tercets(const fs::path& file) const {
    return !name_within(library_, resolved(file)).empty();
  }

  bool is_users(const fs::path& file) const {
    const fs::path real = resolved(file);
    return !is_tercets(real) && std::ranges::none_of(system_folders_, [&](const fs::path& folder) {
      return !name_within(folder, real).empty();
    });
  }

  // Tercet's own headers are restored before each build, so they need no watching.
  void watch(const fs::path& file) {
    const fs::path real = resolved(file);
    if (!is_tercets(real) && !watched_.add(file)) return;
    if (!followed_.insert(resolved(file.parent_path()) / file.filename()).second) return;
    for (auto found = search_.begin(); found != search_.end(); ++found) {
      fs::path name = name_within(found->first, file);
      if (name.empty()) name = name_within(found->second, real);
      for (auto earlier = search_.begin(); !name.empty() && earlier != found; ++earlier) {
        if (earlier->second != library_) watched_.add(earlier->first / name);
      }
    }
    if (!is_users(real) && file != toolchain_.header()) return;
    for (const fs::path& name : names_in_directives(read_file(file))) {
      watch_if_users(file.parent_path() / name);
      for (const auto& folder : search_) watch_if_users(folder.first / name);
    }
  }

  void watch_if_users(const fs::path& file) {
    if (!is_tercets(file) && watched_.add(file) && is_users(file)) watch(file);
  }

  const Toolchain& toolchain_;
  WatchedFiles& watched_;
  ScratchFolder scratch_;
  fs::path library_;
  Paths system_folders_;
  std::vector<std::pair<fs::path, fs::path>> search_;  // As given, and resolved.
  std::set<fs::path> followed_;
  HeaderInputs inputs_;
};

}  // namespace

HeaderInputs watch_headers(const Toolchain& toolchain, WatchedFiles& watched) {
  return HeaderSearch(toolchain, watched).run();
}

}  // namespace tercet
