// Fits one of many data sets, and tells whether an earlier fit of it still holds.
#pragma once

#include <atomic>

#include "host/app/data_sets/data_sets.hpp"
#include "host/app/data_sets/journal.hpp"
#include "host/app/run/execute.hpp"

namespace tercet {

// The ESS for each of many data sets. It puts a 5% quantile within 0.05 sd.
inline constexpr double many_ess = 2000;

class Fitter {
 public:
  // The data sets must outlive it. Draws go in runs/ of `work_folder`. Of the hooks it uses `hung`,
  // and `interrupt` outside fit(). Throws InputError for options that suit no data set.
  Fitter(const DataSets& sets, RunRequest request, u64 seed, bool save_draws,
         std::filesystem::path work_folder, const RunHooks& hooks);

  // Thread-safe. Throws only Interrupted, or if draws could not be saved.
  JournalEntry fit(std::size_t set, ThreadPool& pool, const std::atomic<bool>* interrupt) const;

  u64 id_of(std::size_t set) const;
  // Of the file that is grouped, with the --where that picks its rows. Empty for a list of files.
  const std::string& table_hash() const { return table_hash_; }

  // Whether the entry of an earlier attempt reaches the goals as they are now. Throws InputError if
  // the data set, the model or the settings have changed. Thread-safe.
  bool can_keep(std::size_t set, const JournalEntry& entry, bool& from_other_build) const;

  // Both are thread-safe. The first gives the facts of a data set, or none if it cannot be read.
  JournalEntry::Facts facts_now(std::size_t set) const;
  bool has_lost_its_file(std::size_t set) const;

  // Throws InputError unless the entry has these facts, but for those that follow the data set.
  void require_same_model(const JournalEntry& entry, const JournalEntry::Facts& facts) const;

  // Compiles a header once, before threads and ranks would all do so together.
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
  std::string table_hash_;
};

// A data set's name as one safe part of a path, which no other name gives.
std::string folder_name(std::string_view name);

}  // namespace tercet
