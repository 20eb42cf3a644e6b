#include "host/run/run_directory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "problems/input_error.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// A file that takes its name only once it is complete.
class PendingFile {
 public:
  explicit PendingFile(fs::path path)
      : path_(std::move(path)),
        partial_(fmt::format("{}.{}.partial", path_.string(), getpid())),
        stream_(partial_, std::ios::binary) {}

  ~PendingFile() {
    std::error_code ignored;
    fs::remove(partial_, ignored);
  }

  void write(std::string_view text) { stream_.write(text.data(), std::ssize(text)); }

  void close() {
    stream_.close();
    if (!stream_) {
      throw std::runtime_error(
          fmt::format("could not write {}: {}.", path_.string(), std::strerror(errno)));
    }
  }

  void publish() { fs::rename(partial_, path_); }

 private:
  fs::path path_;
  fs::path partial_;
  std::ofstream stream_;
};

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
    field(row / columns.length);
    field(row % columns.length);
    columns.fill(row, values.data());
    for (const double value : values) field(value);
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

void write_columns(PendingFile& file, const DrawColumns& columns, ThreadPool& pool) {
  file.write("chain,draw");
  for (const std::string& name : columns.names) file.write(',' + csv_cell(name));
  file.write("\n");
  const i64 count = columns.chains * columns.length;
  const i64 rows_per_piece = 1 + 16384 / std::ssize(columns.names);
  std::vector<std::string> pieces(pool.size());
  for (i64 first = 0; first < count; first += rows_per_piece * pool.size()) {
    pool.for_each(pool.size(), [&](int k) {
      const i64 begin = std::min(first + k * rows_per_piece, count);
      pieces[k] = format_rows(columns, begin, std::min(begin + rows_per_piece, count));
    });
    for (const std::string& piece : pieces) file.write(piece);
  }
  file.close();
}

}  // namespace

DrawColumns columns_of(std::vector<std::string> names, const Draws& draws) {
  return {std::move(names), draws.chains(), draws.length(), [&draws](i64 draw, double* values) {
            for (int i = 0; i < draws.dim(); ++i) values[i] = draws.parameter(i)[draw];
          }};
}

RunDirectory::RunDirectory(fs::path path, bool overwrite)
    : path_(std::move(path)), overwrite_(overwrite) {
  std::error_code error;
  fs::create_directories(path_, error);
  if (error || access(path_.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("--out {}: {}. Choose a folder that you can write to.",
                                 path_.string(), error ? error.message() : std::strerror(errno)));
  }
  require_vacant();
}

void RunDirectory::require_vacant() const {
  for (const std::string_view name : {summary_file_name, draws_file_name, pointwise_file_name}) {
    if (overwrite_ || !fs::exists(path_ / name)) continue;
    throw InputError(
        fmt::format("--out {}: it already holds {}. Choose another folder, or add --overwrite.",
                    path_.string(), name));
  }
}

void RunDirectory::save(std::string_view summary, const DrawColumns& draws,
                        const std::optional<DrawColumns>& pointwise, ThreadPool& pool) const {
  PendingFile draws_file(path_ / draws_file_name);
  write_columns(draws_file, draws, pool);
  std::optional<PendingFile> pointwise_file;
  if (pointwise)
    write_columns(pointwise_file.emplace(path_ / pointwise_file_name), *pointwise, pool);
  PendingFile summary_file(path_ / summary_file_name);
  summary_file.write(summary);
  summary_file.close();
  require_vacant();  // Another run may have finished here meanwhile.
  if (pointwise_file) {
    pointwise_file->publish();
  } else {
    fs::remove(path_ / pointwise_file_name);  // It would belong to the run that is replaced.
  }
  draws_file.publish();
  summary_file.publish();
}

}  // namespace tercet
