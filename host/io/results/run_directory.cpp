#include "host/io/results/run_directory.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <set>
#include <sstream>

#include "host/base/durable_file.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/results/derived_files.hpp"
#include "host/io/results/fitted_data.hpp"
#include "host/io/results/manifest.hpp"
#include "host/io/results/replacement.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// All that a result may consist of. Readers start from the first two, so those are the first to go
// and the last to come.
constexpr auto result_file_names = std::to_array<std::string_view>(
    {summary_file_name, data_sets_manifest, draws_file_name, pointwise_file_name,
     sample_stats_file_name, dead_points_file_name, fitted_data_file_name,
     fitted_covariance_file_name});

// Their names are common, so they count as a result only beside data_sets.json.
constexpr auto data_sets_file_names =
    std::to_array<std::string_view>({"rows.jsonl", "results.csv"});

// A new result gathers in a folder of the first name. It takes the second once it is complete, and
// the third once the old result is gone. The next writer finishes whatever a kill left undone.
constexpr std::string_view writing = ".writing";
constexpr std::string_view written = ".written";
constexpr std::string_view moving = ".moving";

// The shortest digits that reload exactly.
std::string format_rows(const DrawColumns& columns, i64 first, i64 end) {
  constexpr int widest_field = 26;
  std::vector<double> values(columns.names.size());
  std::string text((end - first) * (values.size() + 2) * widest_field, '\0');
  char* next = text.data();
  const auto field = [&](auto value) {
    next = std::to_chars(next, next + widest_field, value).ptr;
    *next++ = ',';
  };
  for (i64 row = first; row < end; ++row) {
    if (columns.chains > 0) {
      field(row / columns.length);
      field(row % columns.length);
    }
    columns.fill(row, values.data());
    for (const double value : values) {
      // Counts are common, and an integer is written several times as fast.
      const bool is_count = !std::signbit(value) && value < 1e5 && value == static_cast<int>(value);
      is_count ? field(static_cast<int>(value)) : field(value);
    }
    next[-1] = '\n';
  }
  text.resize(next - text.data());
  return text;
}

// A name starts with a letter, but a category within it may be any text.
std::string csv_cell(const std::string& name) {
  if (name.find_first_of(",;\t\"\r\n") == name.npos) return name;
  std::ostringstream text;
  text << std::quoted(name, '"', '"');
  return text.str();
}

void write_columns(DurableFile file, const DrawColumns& columns, ThreadPool& pool,
                   Interrupt interrupt) {
  std::string header = columns.chains > 0 ? "chain,draw," : "";
  for (const std::string& name : columns.names) header += csv_cell(name) + ',';
  header.back() = '\n';
  file.write(header);
  const i64 count = columns.rows();
  const i64 rows_per_piece = 1 + 16384 / std::ssize(columns.names);
  std::vector<std::string> pieces(pool.size());
  for (i64 first = 0; first < count; first += rows_per_piece * pool.size()) {
    interrupt.check();
    pool.for_each(pool.size(), [&](int k) {
      const i64 begin = std::min(first + k * rows_per_piece, count);
      pieces[k] = format_rows(columns, begin, std::min(begin + rows_per_piece, count));
    });
    for (const std::string& piece : pieces) file.write(piece);
  }
  file.close();
}

void require_absent(const fs::path& folder, std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    if (!fs::exists(folder / name)) continue;
    refuse("--out {}: it already holds {}. Choose another folder, or add --overwrite.",
           folder.string(), name);
  }
}

// Each comes before the file by which it is known, so a removal that is cut short can be repeated.
std::vector<fs::path> files_of_result(const fs::path& folder, bool with_derived = true) {
  const bool has_data_sets = fs::exists(folder / data_sets_manifest);
  std::vector<fs::path> files;
  if (with_derived && (has_data_sets || fs::exists(folder / summary_file_name)))
    files = derived_files(folder);
  if (has_data_sets) {
    for (const fs::path& run : saved_data_sets(folder)) {
      std::ranges::move(files_of_result(run), std::back_inserter(files));
      files.push_back(run / ".lock");
    }
    for (const std::string_view name : data_sets_file_names) files.push_back(folder / name);
  }
  for (const std::string_view name : result_file_names) files.push_back(folder / name);
  return files;
}

void remove_ranks(const fs::path& folder) {
  const fs::path manifest = folder / ranks_manifest;
  if (!fs::exists(manifest)) return;
  std::vector<fs::path> files;
  for (const fs::path& part : files_matching(manifest.parent_path(), {"+([0-9])"})) {
    for (const fs::path& inner : {part / "checkpoints", part})
      std::ranges::move(files_matching(inner, {"+([0-9])-+([0-9]).bin?(.partial)", ".lock"}),
                        std::back_inserter(files));
  }
  files.push_back(manifest);
  remove_files(files, folder);
}

// A finished run that is resumed with no new goal keeps its summary, and so its figures too.
bool has_same_summary(const fs::path& one, const fs::path& other) {
  const auto summary_in = [](const fs::path& folder) {
    auto summary = nlohmann::json::parse(read_file(folder / summary_file_name), nullptr, false);
    if (!summary.is_object()) return nlohmann::json();
    for (const char* key : {"seconds", "threads", "gpu_traffic"}) summary.erase(key);
    return summary;
  };
  const nlohmann::json summary = summary_in(one);
  return !summary.is_null() && summary == summary_in(other);
}

// runs/ may be a link to another disk, and its folders may hold files of the user's.
void move_runs(const fs::path& from, const fs::path& to) {
  for (const fs::path& run : files_matching(from / "runs", {"*"})) {
    const fs::path target = to / "runs" / run.filename();
    fs::create_directories(target);
    for (const fs::path& file : files_matching(run, {"*"})) {
      std::error_code other_disk;
      fs::rename(file, target / file.filename(), other_disk);
      if (other_disk)
        fs::copy(file, target / file.filename(), fs::copy_options::overwrite_existing);
    }
  }
}

}  // namespace

DrawColumns columns_of(std::vector<std::string> names, const Draws& draws) {
  return {std::move(names), draws.chains(), draws.length(), [&draws](i64 draw, double* values) {
            for (int i = 0; i < draws.dim(); ++i) values[i] = draws.parameter(i)[draw];
          }};
}

void require_kept(const std::vector<std::string>& inputs, const fs::path& out,
                  bool is_of_data_sets) {
  std::error_code absent;
  std::set<fs::path> doomed;
  for (const fs::path& file : files_of_result(out)) doomed.insert(fs::canonical(file, absent));
  if (is_of_data_sets) {
    for (const std::string_view name : data_sets_file_names)
      doomed.insert(fs::canonical(out / name, absent));
  }
  doomed.erase(fs::path());
  if (doomed.empty()) return;
  for (const std::string& input : inputs) {
    if (!doomed.contains(fs::canonical(input, absent))) continue;
    refuse("--out {}: the result would replace the input {}. Choose another folder.", out.string(),
           input);
  }
}

void finish_saving(const fs::path& out) {
  std::error_code absent;
  if (fs::exists(out / written, absent) || fs::exists(out / moving, absent)) {
    const RunDirectory publishing(out, true);
  }
}

RunDirectory::RunDirectory(const fs::path& path, bool overwrite)
    : path_(path), overwrite_(overwrite), lock_(path), checkpoints_(path) {
  publish();
  fs::remove_all(path_ / writing);
  if (overwrite) return;
  require_absent(path_, result_file_names);
  if (checkpoints_.any() || is_being_replaced(path_)) {
    refuse(
        "--out {0}: it holds an unfinished run. Continue that with tercet resume {0}, "
        "choose another folder, or add --overwrite.",
        path_.string());
  }
}

bool RunDirectory::is_taken() const {
  const auto is_there = [&](std::string_view name) { return fs::exists(path_ / name); };
  return std::ranges::any_of(result_file_names, is_there) ||
         std::ranges::any_of(data_sets_file_names, is_there) || is_there(ranks_manifest) ||
         checkpoints_.any() || is_being_replaced(path_);
}

void RunDirectory::save(const std::vector<RunText>& texts, const std::vector<RunTable>& tables,
                        ThreadPool& pool, Interrupt interrupt) const {
  if (!overwrite_ && std::ranges::count(texts, data_sets_manifest, &RunText::file_name) > 0)
    require_absent(path_, data_sets_file_names);
  const fs::path staging = path_ / writing;
  const auto open_file = [&](std::string_view name) {
    if (std::ranges::count(result_file_names, name) == 0)
      throw std::logic_error(fmt::format("{} is not among a result's files.", name));
    return DurableFile(staging / name);
  };
  try {
    fs::create_directory(staging);
    for (const RunTable& table : tables)
      write_columns(open_file(table.file_name), table.columns, pool, interrupt);
    for (const RunText& text : texts) {
      DurableFile file = open_file(text.file_name);
      file.write(text.text);
      file.close();
    }
    sync_folder(staging);
    fs::rename(staging, path_ / written);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(staging, ignored);
    throw;
  }
  publish(has_same_summary(path_, path_ / written));
  checkpoints_.remove_others();
  if (!keeps_ranks_) remove_ranks(path_);
}

void RunDirectory::save_replacement() const {
  const fs::path folder = replacement_folder(path_);
  // If this cannot be, it must fail while the old result is whole.
  if (fs::exists(folder / "runs")) fs::create_directories(path_ / "runs");
  fs::rename(folder, path_ / written);
  publish();
}

void RunDirectory::clear_for(const fs::path& successor, bool keeps_derived) const {
  fs::remove_all(replacement_folder(path_));
  remove_files(files_of_result(path_, !keeps_derived), path_);
  if (!fs::exists(successor / data_sets_manifest)) return;
  for (const std::string_view name : data_sets_file_names) fs::remove(path_ / name);
  for (const fs::path& run : files_matching(successor / "runs", {"*"}))
    remove_files(files_of_result(path_ / "runs" / run.filename()), path_);
  checkpoints_.remove_others();
  remove_ranks(path_);
}

void RunDirectory::publish(bool keeps_derived) const {
  if (fs::exists(path_ / written)) {
    sync_folder(path_);
    clear_for(path_ / written, keeps_derived);
    fs::rename(path_ / written, path_ / moving);
  }
  if (!fs::exists(path_ / moving)) return;
  const auto move_in = [&](std::string_view name) {
    if (fs::exists(path_ / moving / name)) fs::rename(path_ / moving / name, path_ / name);
  };
  move_runs(path_ / moving, path_);
  std::ranges::for_each(data_sets_file_names, move_in);
  std::for_each(result_file_names.rbegin(), result_file_names.rend(), move_in);
  fs::remove_all(path_ / moving);
  sync_folder(path_);
}

}  // namespace tercet
