// The finished data sets of a folder: rows.jsonl, a line for each, which is only ever appended to.
#pragma once

#include <array>
#include <map>

#include "host/base/durable_file.hpp"
#include "host/base/stopwatch.hpp"
#include "host/io/results/run_record.hpp"

namespace tercet {

inline constexpr std::string_view journal_file_name = "rows.jsonl";

// A data set's row, with what a resumed command needs to tell whether it still holds.
struct JournalEntry {
  using Facts = std::map<std::string, std::string>;

  u64 id = 0;                         // A hash of its name, which need not be UTF-8.
  std::optional<RunRecord> row = {};  // None withdraws the earlier entries with this id.
  Facts facts = {};                   // Those of its Origin that are set.
  std::array<double, 3> length = {};  // The goals: ESS, draws and the error of ln Z, or 0.
  std::array<double, 2> limits = {};  // On seconds and calls.
  std::string build = {};
  std::string table_hash = {};  // Of the whole file that was grouped. Release 0.1.0 has none.
};

// As JSON on one line.
std::string write_entry(const JournalEntry& entry);
JournalEntry read_entry(std::string_view text);

struct JournalContents {
  std::vector<JournalEntry> entries;  // Those whose checksum is right, in order.
  std::size_t damaged_lines = 0;
};

JournalContents read_journal(const std::filesystem::path& file, ThreadPool& pool);

class Journal {
 public:
  explicit Journal(const std::filesystem::path& file);

  // A written entry survives a kill at once, and a power cut after a few seconds.
  void append(std::string_view entry);
  void sync() { file_.sync(); }

 private:
  DurableFile file_;
  Stopwatch since_sync_;
};

}  // namespace tercet
