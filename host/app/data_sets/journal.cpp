#include "host/app/data_sets/journal.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "host/io/results/manifest.hpp"

namespace tercet {
namespace {

std::string opening_of(std::string_view entry) {
  return fmt::format(R"({{"checksum":"{:016x}","entry":)", hash_text(entry));
}

}  // namespace

std::size_t read_journal(const std::filesystem::path& file,
                         const std::function<void(std::string_view)>& visit) {
  const std::size_t start = opening_of("").size();
  std::ifstream stream(file, std::ios::binary);
  std::size_t damaged = 0;
  for (std::string line; std::getline(stream, line);) {
    const auto entry =
        line.size() > start ? std::string_view(line).substr(start, line.size() - start - 1) : "";
    if (line.starts_with(opening_of(entry))) {
      visit(entry);
    } else {
      ++damaged;
    }
  }
  return damaged;
}

Journal::Journal(std::filesystem::path file)
    : path_(std::move(file)), file_(std::fopen(path_.c_str(), "a+e")) {
  require(file_ != nullptr);
  // A kill may have cut the last line short.
  const bool is_cut = std::fseek(file_.get(), -1, SEEK_END) == 0 && std::fgetc(file_.get()) != '\n';
  std::fseek(file_.get(), 0, SEEK_END);
  if (is_cut) std::fputc('\n', file_.get());
}

void Journal::append(std::string_view entry) {
  const std::string line = fmt::format("{}{}}}\n", opening_of(entry), entry);
  require(std::fwrite(line.data(), 1, line.size(), file_.get()) == line.size() &&
          std::fflush(file_.get()) == 0);
  if (since_sync_.seconds() > 5) sync();
}

void Journal::sync() {
  require(fdatasync(fileno(file_.get())) == 0 || errno == EINVAL);
  since_sync_ = {};
}

void Journal::require(bool succeeded) const {
  if (succeeded) return;
  throw std::runtime_error(
      fmt::format("could not write {}: {}. The data sets that it holds are kept for tercet resume.",
                  path_.string(), std::strerror(errno)));
}

}  // namespace tercet
