#include "host/models/header/watched_files.hpp"

#include <fmt/core.h>
#include <sys/stat.h>

#include <ctime>

#include "host/base/hash.hpp"
#include "host/models/header/cache.hpp"

namespace tercet {
namespace {

// A second write within one tick of a file system's clock leaves the same times.
constexpr int longest_tick_seconds = 2;
// Larger files are programs and libraries, which no one edits in place.
constexpr off_t most_bytes_read = 8 << 20;

class FileStatus {
 public:
  explicit FileStatus(const char* path) : path_(path), exists_(stat(path, &status_) == 0) {}

  bool exists() const { return exists_; }
  bool is_file() const { return exists_ && S_ISREG(status_.st_mode); }
  bool is_fresh() const { return status_.st_ctime + longest_tick_seconds >= std::time(nullptr); }

  std::string size_and_time() const {
    return fmt::format("{} {}.{}", status_.st_size, status_.st_mtim.tv_sec,
                       status_.st_mtim.tv_nsec);
  }

  // Unlike the time of the last write, that of the last change of status cannot be set back.
  std::string stamp() const {
    if (!is_file()) return exists_ ? "folder" : "absent";
    return fmt::format("{} {} {}.{}", size_and_time(), status_.st_ino, status_.st_ctim.tv_sec,
                       status_.st_ctim.tv_nsec);
  }

  std::string fingerprint() const {
    if (!is_file()) return stamp();
    return status_.st_size > most_bytes_read ? size_and_time()
                                             : to_hex(hash_text(read_file(path_)));
  }

 private:
  const char* path_;
  struct stat status_ = {};
  bool exists_;
};

// Stops when visit(status, stamp, fingerprint) returns false, and then returns false.
template <class Visit>
bool visit_record(std::string_view record, const Visit& visit) {
  const auto next = [&] {
    const std::string_view field = record.substr(0, record.find('\0'));
    record.remove_prefix(field.size() + 1);
    return field;
  };
  while (!record.empty()) {
    const FileStatus status(next().data());
    const std::string_view stamp = next();
    if (!visit(status, stamp, next())) return false;
  }
  return true;
}

}  // namespace

bool WatchedFiles::add(const std::filesystem::path& file) {
  if (file.native().find('\0') != std::string::npos) return false;
  const FileStatus status(file.c_str());
  // One missing folder stands for all that could be in it.
  if (const auto above = file.parent_path();
      !status.exists() && !above.empty() && above != file && !FileStatus(above.c_str()).exists())
    return add(above);
  if (seen_.insert(file).second) {
    const std::string fingerprint = status.fingerprint();
    const std::string stamp = status.is_file() && status.is_fresh() ? "" : status.stamp();
    for (const std::string& field : {file.string(), stamp, fingerprint}) (record_ += field) += '\0';
    if (status.is_file()) hash_ = hash_text(fingerprint, hash_text(file.string(), hash_));
  }
  return status.is_file();
}

bool still_hold(const std::string& record) {
  return visit_record(record, [](const FileStatus& now, auto stamp, auto fingerprint) {
    return now.stamp() == stamp || now.fingerprint() == fingerprint;
  });
}

u64 stamps_now(const std::string& record) {
  u64 hash = 0;
  visit_record(record, [&](const FileStatus& now, auto /*stamp*/, auto /*fingerprint*/) {
    hash = hash_text(now.stamp(), hash);
    return true;
  });
  return hash;
}

std::string size_and_time(const std::filesystem::path& file) {
  return FileStatus(file.c_str()).size_and_time();
}

}  // namespace tercet
