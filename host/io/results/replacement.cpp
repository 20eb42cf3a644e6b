#include "host/io/results/replacement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "host/base/durable_file.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/results/derived_files.hpp"
#include "host/io/results/manifest.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view earlier_work_file_name = "earlier_work.txt";

// A line for each trace of a single run. No checkpoint's name is used twice, and unlike a file's
// time, a name survives a copy.
std::vector<std::string> traces_of_runs(const fs::path& out) {
  std::vector<std::string> lines;
  for (const fs::path& file : files_matching(out / "checkpoints", {"*.bin"}))
    lines.push_back(fmt::format("<{}>\n", file.filename().string()));
  if (fs::exists(out / ranks_manifest))
    lines.push_back(fmt::format("<{}>\n", hash_text(read_file(out / ranks_manifest))));
  return lines;
}

}  // namespace

void begin_replacement(const fs::path& out) {
  const fs::path folder = replacement_folder(out);
  fs::create_directories(folder);
  for (const std::string_view name : {data_sets_manifest, {"rows.jsonl"}, {"results.csv"}})
    fs::remove(folder / name);
  replace_file(folder / earlier_work_file_name,
               fmt::format("{}", fmt::join(traces_of_runs(out), "")));
  sync_folder(out);
}

bool is_being_replaced(const fs::path& out) {
  const fs::path folder = replacement_folder(out);
  if (!fs::exists(folder / data_sets_manifest)) return false;
  const std::string earlier = read_file(folder / earlier_work_file_name);
  return std::ranges::all_of(traces_of_runs(out), [&](const std::string& line) {
    return earlier.find(line) != earlier.npos;
  });
}

}  // namespace tercet
