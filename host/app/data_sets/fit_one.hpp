// One of many data sets, fitted. Its entry is JSON on one line, of which a part is its row:
//   {"id": ..., "facts": ..., "goals": ..., "build": ..., "row": {"data_set": ..., "verdict": ...}}
#pragma once

#include <atomic>

#include "host/app/data_sets/data_sets.hpp"
#include "host/app/run/execute.hpp"
#include "host/app/run/origin.hpp"
#include "host/app/run/summary.hpp"

namespace tercet {

// The ESS for each of many data sets. It puts a 5% quantile within 0.05 sd.
inline constexpr double many_ess = 2000;

// A fault in this data set, or in the model on it. Beside "ok" and "unreliable".
inline constexpr std::string_view error_verdict = "error";

class Fitter {
 public:
  // The data sets must outlive it. Draws go in runs/ of `work_folder`. Of the hooks it uses `hung`,
  // and `interrupt` outside fit(). Throws InputError for options that suit no data set.
  Fitter(const DataSets& sets, RunRequest request, u64 seed, bool save_draws,
         std::filesystem::path work_folder, const RunHooks& hooks);

  // Thread-safe. Throws only Interrupted, or if draws could not be saved.
  std::string fit(std::size_t set, ThreadPool& pool, const std::atomic<bool>* interrupt) const;

  // Tells the entries of data sets apart, even if their names are not UTF-8.
  u64 id_of(std::size_t set) const;

  // Whether the entry of an earlier attempt reaches the goals as they are now. Throws InputError if
  // the data set, the model or the settings have changed. Thread-safe.
  bool can_keep(std::size_t set, const Json& entry, bool& from_other_build) const;

  // Both are thread-safe. The facts that its entry would have, or null if it cannot be read.
  Json facts_now(std::size_t set) const;
  bool has_lost_its_file(std::size_t set) const;

  // Throws InputError unless the entry has these facts, but for those that follow the data set.
  void require_same_model(const Json& entry, const Json& facts) const;

  // So that threads and ranks do not all compile a header at once.
  void warm_up() const;

 private:
  RunRequest request_for(std::size_t set) const;
  RunRequest unhurried_request(std::size_t set) const;

  const DataSets& sets_;
  RunRequest request_;
  u64 seed_;
  bool save_draws_;
  std::filesystem::path work_folder_;
  RunHooks hooks_;
};

// The entry's row, and that row's verdict, without parsing either.
std::string_view row_of(std::string_view entry);
std::string_view verdict_of_row(std::string_view row);

// One part of a path, which no other name gives.
std::string folder_name(std::string_view name);

}  // namespace tercet
