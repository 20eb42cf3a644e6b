// The folder that --out names.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

#include "host/base/folder_lock.hpp"
#include "host/base/interrupt.hpp"
#include "host/base/thread_pool.hpp"
#include "host/io/checkpoints/checkpoint_files.hpp"
#include "host/stats/draws.hpp"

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

// The columns read from the draws, which must outlive them.
DrawColumns columns_of(std::vector<std::string> names, const Draws& draws);

struct RunTable {
  std::string_view file_name;
  DrawColumns columns;
};

struct RunText {
  std::string_view file_name;
  std::string text;
};

// Throws InputError if saving a result in `out` would remove one of these files.
void require_kept(const std::vector<std::string>& inputs, const std::filesystem::path& out,
                  bool is_of_data_sets = false);

// Completes a replacement that a kill cut short among its renames, if there is one.
void finish_saving(const std::filesystem::path& out);

// While it lives, it holds the folder's lock.
class RunDirectory {
 public:
  // Throws InputError, before any work is lost, if a run could not be saved there.
  RunDirectory(const std::filesystem::path& path, bool overwrite);

  CheckpointFiles& checkpoints() { return checkpoints_; }

  // Whether it holds a result, or work towards one.
  bool is_taken() const;

  // The checkpoints in ranks/ are this run's own.
  void keep_ranks() { keeps_ranks_ = true; }

  // Replaces an earlier result, what was made from it, and the checkpoints of other runs, all at
  // once or not at all. Each file's name must be listed in run_directory.cpp.
  void save(const std::vector<RunText>& texts, const std::vector<RunTable>& tables,
            ThreadPool& pool, Interrupt interrupt = {}) const;

  // The same, with the data sets that are now whole in replacement_folder().
  void save_replacement() const;

 private:
  void publish(bool keeps_derived = false) const;
  void clear_for(const std::filesystem::path& successor, bool keeps_derived) const;

  std::filesystem::path path_;
  bool overwrite_;
  bool keeps_ranks_ = false;
  FolderLock lock_;
  CheckpointFiles checkpoints_;
};

}  // namespace tercet
