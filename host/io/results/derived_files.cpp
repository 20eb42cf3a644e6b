#include "host/io/results/derived_files.hpp"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <set>

#include "host/base/input_error.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/results/manifest.hpp"
#include "host/io/results/run_record.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

std::string base64(std::string_view bytes) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t first = 0; first < bytes.size(); first += 3) {
    std::array<unsigned char, 3> three = {};
    const std::size_t count = bytes.copy(reinterpret_cast<char*>(three.data()), 3, first);
    const unsigned bits = three[0] << 16 | three[1] << 8 | three[2];
    for (std::size_t k = 0; k < 4; ++k)
      text += k <= count ? digits[bits >> (18 - 6 * k) & 63] : '=';
  }
  return text;
}

// A user may well have a figures/corner.png. Tercet's report holds a copy of each of its own.
std::vector<fs::path> own_figures(const fs::path& folder) {
  const fs::path report_file = folder / "report.html";
  const std::string report = read_file(report_file);
  if (report.find("<div class=\"tercet ") == report.npos) return {};
  std::vector<fs::path> files = files_matching(folder, figure_patterns);
  std::erase_if(files, [&](const fs::path& file) {
    return report.find("base64," + base64(read_file(file)) + '"') == report.npos;
  });
  files.push_back(report_file);
  return files;
}

std::set<std::string> folders_in_journal(const fs::path& folder) {
  std::set<std::string> names;
  std::ifstream journal(folder / "rows.jsonl");
  for (std::string line; std::getline(journal, line);) {
    const auto entry = nlohmann::json::parse(line, nullptr, false);
    const nlohmann::json::json_pointer key("/entry/row/folder");
    if (entry.contains(key) && entry[key].is_string())
      names.insert(fs::path(entry[key].get<std::string>()).filename());
  }
  return names;
}

// A run that was saved just before a kill is in no row, but its seed is a hash of its name.
bool has_seed_of_part(const fs::path& run, const fs::path& folder) {
  try {
    const u64 seed = read_manifest(folder / data_sets_manifest).seed;
    const RunRecord own = load_run(run);
    return own.seed == seed_of_part(seed, run.filename().string()) ||
           own.seed == seed_of_part(seed, own.data.file);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

std::vector<fs::path> files_matching(const fs::path& folder, const FilePatterns& patterns) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (const fs::path& file : fs::directory_iterator(folder, absent)) {
    const auto matches = [&](const std::string& pattern) {
      return fnmatch(pattern.c_str(), file.filename().c_str(), FNM_EXTMATCH) == 0;
    };
    if (std::ranges::any_of(patterns, matches)) files.push_back(file);
  }
  return files;
}

std::vector<fs::path> derived_files(const fs::path& folder) {
  std::vector<fs::path> files = own_figures(folder / "figures");
  for (const auto& [name, patterns] : {std::pair("getdist", &getdist_patterns),
                                       {"anesthetic", &anesthetic_patterns},
                                       {"stan", &stan_patterns}})
    std::ranges::copy(files_matching(folder / "export" / name, *patterns),
                      std::back_inserter(files));
  return files;
}

std::vector<fs::path> saved_data_sets(const fs::path& folder) {
  std::vector<fs::path> runs = files_matching(folder / "runs", {"*"});
  if (runs.empty()) return runs;
  const std::set<std::string> listed = folders_in_journal(folder);
  std::erase_if(runs, [&](const fs::path& run) {
    return !fs::is_directory(run) ||
           (!listed.contains(run.filename()) && !has_seed_of_part(run, folder));
  });
  return runs;
}

void remove_files(const std::vector<fs::path>& files, const fs::path& root) {
  const fs::path top = (root / ".").parent_path();
  for (const fs::path& file : files) {
    if (!fs::remove(file)) continue;
    // Unlike fs::remove, rmdir spares a link to a folder.
    for (fs::path folder = file.parent_path(); folder != top && rmdir(folder.c_str()) == 0;)
      folder = folder.parent_path();
  }
}

}  // namespace tercet
