// The folder that --out names.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "host/cpu/thread_pool.hpp"
#include "host/interrupt.hpp"
#include "host/run/checkpoint_files.hpp"
#include "host/run/folder_lock.hpp"
#include "host/samplers/draws.hpp"

namespace tercet {

inline constexpr std::string_view summary_file_name = "summary.json";
inline constexpr std::string_view draws_file_name = "draws.csv";
inline constexpr std::string_view pointwise_file_name = "log_likelihood.csv";
inline constexpr std::string_view sample_stats_file_name = "sample_stats.csv";
inline constexpr std::string_view dead_points_file_name = "dead_points.csv";

// Values for each of some equal-weight draws or, with 0 chains, for `length` rows of another kind.
struct DrawColumns {
  std::vector<std::string> names;
  int chains;
  i64 length;
  std::function<void(i64 row, double* values)> fill;  // Thread-safe.

  i64 rows() const { return std::max(chains, 1) * length; }
};

// The draws must outlive the result.
DrawColumns columns_of(std::vector<std::string> names, const Draws& draws);

struct RunTable {
  std::string_view file_name;
  DrawColumns columns;
};

struct RunText {
  std::string_view file_name;
  std::string text;
};

// Throws InputError if saving a result in `out` would remove that file.
void require_kept(const std::filesystem::path& input, const std::filesystem::path& out);

// It holds the folder's lock.
class RunDirectory {
 public:
  // Throws InputError, before any work is lost, if a run could not be saved there.
  RunDirectory(const std::filesystem::path& path, bool overwrite);

  CheckpointFiles& checkpoints() { return checkpoints_; }

  // Replaces an earlier result, and the checkpoints of other runs, all at once or not at all. Each
  // file's name must be listed in run_directory.cpp.
  void save(const std::vector<RunText>& texts, const std::vector<RunTable>& tables,
            ThreadPool& pool, Interrupt interrupt = {}) const;

 private:
  void publish() const;

  std::filesystem::path path_;
  bool overwrite_;
  FolderLock lock_;
  CheckpointFiles checkpoints_;
};

}  // namespace tercet
