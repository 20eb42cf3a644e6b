// The finished data sets of a folder: rows.jsonl, a line for each, which is only ever appended to.
#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string_view>

#include "host/base/stopwatch.hpp"

namespace tercet {

inline constexpr std::string_view journal_file_name = "rows.jsonl";

// Visits the entries whose checksum is right, in order. Returns the number of other lines.
std::size_t read_journal(const std::filesystem::path& file,
                         const std::function<void(std::string_view entry)>& visit);

class Journal {
 public:
  explicit Journal(std::filesystem::path file);

  // `entry` is JSON on one line. It survives a kill at once, and a power cut after a few seconds.
  void append(std::string_view entry);
  void sync();

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void require(bool succeeded) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Close> file_;
  Stopwatch since_sync_;
};

}  // namespace tercet
