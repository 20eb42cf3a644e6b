#include "host/run/run_directory.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <fstream>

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
std::string format_rows(const Draws& draws, i64 first, i64 end) {
  constexpr int widest_field = 26;
  std::string text((end - first) * (draws.dim() + 2) * widest_field, '\0');
  char* next = text.data();
  const auto field = [&](auto value, char separator) {
    next = std::to_chars(next, next + widest_field, value).ptr;
    *next++ = separator;
  };
  for (i64 row = first; row < end; ++row) {
    field(row / draws.length(), ',');
    field(row % draws.length(), ',');
    for (int i = 0; i < draws.dim(); ++i)
      field(draws.parameter(i)[row], i + 1 < draws.dim() ? ',' : '\n');
  }
  text.resize(next - text.data());
  return text;
}

void write_draws(PendingFile& file, std::span<const std::string> names, const Draws& draws,
                 ThreadPool& pool) {
  file.write(fmt::format("chain,draw,{}\n", fmt::join(names, ",")));
  const i64 rows_per_piece = 1 + 16384 / draws.dim();
  std::vector<std::string> pieces(pool.size());
  for (i64 first = 0; first < draws.count(); first += rows_per_piece * pool.size()) {
    pool.for_each(pool.size(), [&](int k) {
      const i64 begin = std::min(first + k * rows_per_piece, draws.count());
      pieces[k] = format_rows(draws, begin, std::min(begin + rows_per_piece, draws.count()));
    });
    for (const std::string& piece : pieces) file.write(piece);
  }
}

}  // namespace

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
  for (const std::string_view name : {summary_file_name, draws_file_name}) {
    if (overwrite_ || !fs::exists(path_ / name)) continue;
    throw InputError(
        fmt::format("--out {}: it already holds {}. Choose another folder, or add --overwrite.",
                    path_.string(), name));
  }
}

void RunDirectory::save(std::string_view summary, std::span<const std::string> names,
                        const Draws& draws, ThreadPool& pool) const {
  PendingFile draws_file(path_ / draws_file_name);
  write_draws(draws_file, names, draws, pool);
  draws_file.close();
  PendingFile summary_file(path_ / summary_file_name);
  summary_file.write(summary);
  summary_file.close();
  require_vacant();  // Another run may have finished here meanwhile.
  draws_file.publish();
  summary_file.publish();
}

}  // namespace tercet
