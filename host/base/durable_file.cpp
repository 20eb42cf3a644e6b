#include "host/base/durable_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace tercet {

namespace fs = std::filesystem;

DurableFile::DurableFile(fs::path path, Mode mode)
    : path_(std::move(path)),
      file_(std::fopen(path_.c_str(), mode == Mode::append ? "abe" : "wbe")) {
  require(file_ != nullptr);
}

void DurableFile::write(std::string_view bytes) {
  require(bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void DurableFile::flush() { require(std::fflush(file_.get()) == 0); }

// EINVAL comes from a file system that has no way to synchronise.
void DurableFile::sync() {
  flush();
  require(fsync(fileno(file_.get())) == 0 || errno == EINVAL);
}

void DurableFile::close() {
  sync();
  require(std::fclose(file_.release()) == 0);
}

void DurableFile::require(bool succeeded) const {
  if (succeeded) return;
  const std::string cause = std::strerror(errno);
  throw std::runtime_error(fmt::format("could not write {}: {}.", path_.string(), cause));
}

// Some network file systems refuse this, since they need none.
void sync_folder(const fs::path& folder) {
  const int descriptor = open((folder / ".").c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

void replace_file(const fs::path& path, const std::function<void(DurableFile&)>& write) {
  const fs::path partial = path.string() + ".partial";
  try {
    DurableFile file(partial);
    write(file);
    file.close();
    fs::rename(partial, path);
  } catch (...) {
    std::error_code ignored;
    fs::remove(partial, ignored);
    throw;
  }
  sync_folder(path.parent_path());
}

void replace_file(const fs::path& path, std::string_view bytes) {
  replace_file(path, [&](DurableFile& file) { file.write(bytes); });
}

}  // namespace tercet
