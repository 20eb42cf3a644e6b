#include "host/run/run_directory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <sstream>

#include "host/run/durable_file.hpp"
#include "host/run/fitted_data.hpp"
#include "host/run/manifest.hpp"
#include "problems/input_error.hpp"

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
    throw InputError(
        fmt::format("--out {}: it already holds {}. Choose another folder, or add --overwrite.",
                    folder.string(), name));
  }
}

}  // namespace

DrawColumns columns_of(std::vector<std::string> names, const Draws& draws) {
  return {std::move(names), draws.chains(), draws.length(), [&draws](i64 draw, double* values) {
            for (int i = 0; i < draws.dim(); ++i) values[i] = draws.parameter(i)[draw];
          }};
}

void require_kept(const fs::path& input, const fs::path& out) {
  const auto is_input = [&](std::string_view name) {
    std::error_code absent;
    return fs::equivalent(input, out / name, absent);
  };
  if (std::ranges::any_of(result_file_names, is_input) ||
      (fs::exists(out / data_sets_manifest) &&
       std::ranges::any_of(data_sets_file_names, is_input))) {
    throw InputError(
        fmt::format("--out {}: the result would replace the input {}. Choose another folder.",
                    out.string(), input.string()));
  }
}

RunDirectory::RunDirectory(const fs::path& path, bool overwrite)
    : path_(path), overwrite_(overwrite), lock_(path), checkpoints_(path) {
  publish();
  fs::remove_all(path_ / writing);
  if (overwrite) return;
  require_absent(path_, result_file_names);
  if (checkpoints_.any()) {
    throw InputError(
        fmt::format("--out {0}: it holds an unfinished run. Continue that with tercet resume {0}, "
                    "choose another folder, or add --overwrite.",
                    path_.string()));
  }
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
  publish();
  checkpoints_.remove_others();
}

void RunDirectory::publish() const {
  if (fs::exists(path_ / written)) {
    sync_folder(path_);
    if (fs::exists(path_ / data_sets_manifest) ||
        fs::exists(path_ / written / data_sets_manifest)) {
      for (const std::string_view name : data_sets_file_names) fs::remove(path_ / name);
    }
    for (const std::string_view name : result_file_names) fs::remove(path_ / name);
    fs::rename(path_ / written, path_ / moving);
  }
  if (!fs::exists(path_ / moving)) return;
  for (auto name = result_file_names.rbegin(); name != result_file_names.rend(); ++name) {
    if (fs::exists(path_ / moving / *name)) fs::rename(path_ / moving / *name, path_ / *name);
  }
  fs::remove_all(path_ / moving);
  sync_folder(path_);
}

}  // namespace tercet
