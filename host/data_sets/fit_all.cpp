#include "host/data_sets/fit_all.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "host/data_sets/fit_one.hpp"
#include "host/data_sets/journal.hpp"
#include "host/data_sets/results_table.hpp"
#include "host/data_sets/share_out.hpp"
#include "host/run/durable_file.hpp"
#include "host/run/manifest.hpp"
#include "host/run/run_directory.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// The folder of --out. An earlier result stays until the first new row is there to replace it.
class Folder {
 public:
  explicit Folder(const RunRequest& request)
      : request_(request),
        path_(request.out),
        resumes_(request.resume && fs::exists(path_ / data_sets_manifest)),
        directory_(path_, request.overwrite || resumes_),
        seed_(seed_for(request, resumes_ ? std::optional(read_manifest(path_ / data_sets_manifest))
                                         : std::nullopt)) {}

  u64 seed() const { return seed_; }

  // The rows of earlier attempts that still hold. Then it is ready for more.
  void begin(const Fitter& fitter, const RunHooks& hooks, std::vector<std::string>& rows) {
    if (resumes_) restore(fitter, hooks, rows);
    if (!request_.overwrite) open();
  }

  void add(std::string_view entry) {
    if (!journal_) open();
    journal_->append(entry);
  }

  void finish(std::span<const std::string> rows) {
    journal_->sync();
    replace_file(path_ / results_file_name, [&](DurableFile& file) {
      write_results_table(rows, [&](std::string_view line) { file.write(line); });
    });
  }

  // Leaves a folder with no row free for the next attempt.
  void abandon() {
    if (!journal_ || fs::file_size(path_ / journal_file_name) > 0) return;
    fs::remove(path_ / data_sets_manifest);
    fs::remove(path_ / journal_file_name);
  }

 private:
  void open() {
    const std::string manifest = manifest_text(request_, seed_, 1);
    ThreadPool alone(1);
    resumes_ ? replace_file(path_ / data_sets_manifest, manifest)
             : directory_.save({{data_sets_manifest, manifest}}, {}, alone);
    journal_.emplace(path_ / journal_file_name);
    sync_folder(path_);
  }

  void restore(const Fitter& fitter, const RunHooks& hooks, std::vector<std::string>& rows) const {
    std::unordered_map<u64, std::size_t> places;
    for (std::size_t set = 0; set < rows.size(); ++set) places[fitter.id_of(set)] = set;
    const std::size_t damaged =
        read_journal(path_ / journal_file_name, [&](std::string_view entry) {
          const auto place = places.find(std::strtoull(&entry[entry.find(':') + 1], nullptr, 10));
          if (place != places.end()) rows[place->second] = entry;
        });
    std::atomic<bool> any_other_build = false;
    ThreadPool(request_.threads).for_each(static_cast<int>(rows.size()), [&](int set) {
      Interrupt{hooks.interrupt}.check();
      if (rows[set].empty()) return;
      bool other_build = false;
      const bool kept = fitter.can_keep(set, Json::parse(rows[set]), other_build);
      rows[set] = std::string(kept ? row_of(rows[set]) : "");
      if (kept && other_build) any_other_build = true;
    });
    if (damaged > 0 && hooks.notice) {
      hooks.notice(fmt::format("{} has {} damaged line{}. What they held is fitted again.",
                               journal_file_name, damaged, damaged > 1 ? "s" : ""));
    }
    if (any_other_build && hooks.notice)
      hooks.notice("some rows are from another build. They are as valid, and are kept.");
  }

  const RunRequest& request_;
  fs::path path_;
  bool resumes_;
  RunDirectory directory_;
  u64 seed_;
  std::optional<Journal> journal_;
};

std::string fault_of(const std::string& row) { return Json::parse(row).at("reasons").at(0); }

// A fault of the model or the options shows in every data set. If it shows slowly, as a header that
// does not compile does, it is not worth seeing thousands of times.
class CommonFault {
 public:
  void note(const std::string& row) {
    if (count_ < 0) return;
    const bool failed = verdict_of_row(row) == error_verdict;
    if (failed && count_ == 0) fault_ = fault_of(row);
    count_ = failed && fault_of(row) == fault_ ? count_ + 1 : -1;
    if (count_ >= 3 && clock_.seconds() > 0.1 * count_ + 1) throw InputError(fault_);
  }

 private:
  i64 count_ = 0;  // -1 once two have differed.
  std::string fault_;
  Stopwatch clock_;
};

void require_any_fitted(std::span<const std::string> rows) {
  for (const std::string& row : rows) {
    if (verdict_of_row(row) != error_verdict) return;
  }
  throw InputError(fmt::format("no data set could be fitted. The first: {}", fault_of(rows[0])));
}

// Every rank lists the data sets for itself, and they are then known by number.
void require_same_list(const DataSets& sets, const Ranks& ranks) {
  u64 hash = 0;
  for (std::size_t set = 0; set < sets.size(); ++set) hash = hash_text(sets.name(set), hash);
  if (ranks.broadcast(std::to_string(hash)) != std::to_string(hash))
    throw InputError("the ranks find different data sets. Keep the data where all can read them.");
}

}  // namespace

DataSetResults fit_data_sets(const RunRequest& request, const DataSetsRequest& many,
                             const Ranks& ranks, const RunHooks& hooks) {
  require_resumable(request);
  const DataSets sets(many, request.model);
  require_same_list(sets, ranks);
  std::optional<Folder> folder;
  if (ranks.is_first() && !request.out.empty()) folder.emplace(request);
  DataSetResults results;
  results.seed = std::stoull(
      ranks.broadcast(std::to_string(folder ? folder->seed() : seed_for(request, std::nullopt))));
  const Fitter fitter(sets, request, results.seed, many.save_draws);

  std::vector<std::size_t> waiting;
  if (ranks.is_first()) {
    results.rows.resize(sets.size());
    if (folder) folder->begin(fitter, hooks, results.rows);
    for (std::size_t set = 0; set < sets.size(); ++set) {
      if (results.rows[set].empty()) waiting.push_back(set);
    }
    fitter.warm_up();
  }

  std::size_t done = sets.size() - waiting.size();
  CommonFault common_fault;
  const bool any_kept = done > 0;
  const auto collect = [&](std::size_t set, const std::string& entry) {
    const std::string& row = results.rows[set] = row_of(entry);
    // A data set with a fault is tried again on resuming, when it may have been mended.
    if (folder && verdict_of_row(row) != error_verdict) folder->add(entry);
    if (!any_kept) common_fault.note(row);
    ++done;
  };
  const auto watch = [&] {
    Interrupt{hooks.interrupt}.check();
    if (hooks.progress && ranks.is_first())
      hooks.progress("data sets", static_cast<double>(done) / sets.size());
  };
  try {
    share_out(waiting, ranks,
              {request.threads,
               [&](std::size_t set, ThreadPool& pool, const std::atomic<bool>& abandoned) {
                 return fitter.fit(set, pool, &abandoned);
               },
               collect, watch});
    if (ranks.is_first()) require_any_fitted(results.rows);
  } catch (const InputError&) {
    if (folder) folder->abandon();
    throw;
  }
  if (folder) folder->finish(results.rows);
  return results;
}

}  // namespace tercet
