#include "host/app/data_sets/fit_all.hpp"

#include <algorithm>
#include <set>

#include "host/app/data_sets/restore.hpp"
#include "host/app/data_sets/results_table.hpp"
#include "host/app/data_sets/share_out.hpp"
#include "host/app/run/origin.hpp"
#include "host/base/refuse.hpp"
#include "host/io/results/derived_files.hpp"
#include "host/io/results/replacement.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

// Where the rows that the request would resume are, if there are any.
std::optional<fs::path> folder_to_resume(const RunRequest& request) {
  if (!request.resume) return std::nullopt;
  const fs::path out = request.out;
  finish_saving(out);
  if (is_being_replaced(out)) return replacement_folder(out);
  return fs::exists(out / data_sets_manifest) ? std::optional(out) : std::nullopt;
}

// The folder of --out. An earlier result stays whole until the new table is there to replace it.
class Folder {
 public:
  explicit Folder(const RunRequest& request)
      : request_(request),
        resumed_(folder_to_resume(request)),
        directory_(request.out, request.overwrite || resumed_),
        path_(resumed_.value_or(request.overwrite && directory_.is_taken()
                                    ? replacement_folder(request.out)
                                    : fs::path(request.out))),
        seed_(seed_for(request, resumed_ ? std::optional(read_manifest(path_ / data_sets_manifest))
                                         : std::nullopt)) {}

  u64 seed() const { return seed_; }
  // The work goes in --out itself, or in its hidden folder for a replacement.
  const fs::path& path() const { return path_; }

  // Returns the rows of earlier attempts that still hold, and opens the journal for more.
  Restored begin(const DataSetsRequest& many, const DataSets& sets, const Fitter& fitter,
                 const RunHooks& hooks) {
    Restored restored;
    if (resumed_)
      restored = restore_rows(path_, many.list_file, sets, fitter, request_.threads, hooks);
    // An earlier attempt at a replacement stays until this one has a row.
    if (resumed_ || !replaces()) open();
    for (const std::string& entry : restored.new_entries) add(entry);
    return restored;
  }

  void add(std::string_view entry) {
    if (!journal_) open();
    journal_->append(entry);
  }

  void finish(std::span<const RunRecord> rows) {
    journal_->sync();
    replace_file(path_ / results_file_name, [&](DurableFile& file) {
      write_results_table(rows, [&](std::string_view line) { file.write(line); });
    });
    if (!replaces()) return;
    remove_runs_of_other_attempts(rows);
    directory_.save_replacement();
  }

  // Leaves a folder with no row free for the next attempt.
  void abandon() {
    if (!journal_ || fs::file_size(path_ / journal_file_name) > 0) return;
    fs::remove(path_ / data_sets_manifest);
    fs::remove(path_ / journal_file_name);
  }

 private:
  bool replaces() const { return path_ != request_.out; }

  void open() {
    const std::string manifest =
        manifest_text({invocation_of(request_.words, request_.out, seed_)});
    if (replaces() && !resumed_) begin_replacement(request_.out);
    ThreadPool alone(1);
    resumed_ || replaces() ? replace_file(path_ / data_sets_manifest, manifest)
                           : directory_.save({{data_sets_manifest, manifest}}, {}, alone);
    journal_.emplace(path_ / journal_file_name);
    sync_folder(path_);
  }

  void remove_runs_of_other_attempts(std::span<const RunRecord> rows) const {
    const std::vector<fs::path> runs = files_matching(path_ / "runs", {"*"});
    if (runs.empty()) return;
    std::set<fs::path> named;
    for (const RunRecord& row : rows) named.insert(path_ / row.folder);
    for (const fs::path& run : runs) {
      if (!named.contains(run)) fs::remove_all(run);
    }
    std::error_code not_empty;
    fs::remove(path_ / "runs", not_empty);
  }

  const RunRequest& request_;
  std::optional<fs::path> resumed_;
  RunDirectory directory_;
  fs::path path_;
  u64 seed_;
  std::optional<Journal> journal_;
};

void require_inputs_kept(const RunRequest& request, const DataSetsRequest& many,
                         const DataSets& sets) {
  const ModelRequest& model = request.model;
  std::vector<std::string> inputs = {model.data_file, model.covariance_file, model.systematics_file,
                                     many.list_file};
  for (std::size_t set = 0; many.group_column.empty() && set < sets.size(); ++set)
    inputs.push_back(sets.name(set));
  require_kept(inputs, request.out, true);
}

bool has_failed(const RunRecord& row) { return row.verdict.name == error_verdict; }

// A fault of the model or the options shows in every data set. If it shows slowly, as a header that
// does not compile does, it is not worth seeing thousands of times.
class CommonFault {
 public:
  void note(const RunRecord& row) {
    if (count_ < 0) return;
    const bool failed = has_failed(row);
    if (failed && count_ == 0) fault_ = row.verdict.reasons[0];
    count_ = failed && row.verdict.reasons[0] == fault_ ? count_ + 1 : -1;
    if (count_ >= 3 && clock_.seconds() > 0.1 * count_ + 1) throw InputError(fault_);
  }

 private:
  i64 count_ = 0;  // -1 once two have differed.
  std::string fault_;
  Stopwatch clock_;
};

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
  if (ranks.is_first() && !request.out.empty()) {
    folder.emplace(request);
    require_inputs_kept(request, many, sets);
  }
  DataSetResults results;
  results.seed =
      std::stoull(ranks.broadcast(std::to_string(folder ? folder->seed() : seed_for(request))));
  const Fitter fitter(sets, request, results.seed, many.save_draws,
                      ranks.broadcast(folder ? folder->path().string() : ""), hooks);

  std::vector<std::size_t> waiting;
  Restored restored;
  if (ranks.is_first()) {
    if (folder) restored = folder->begin(many, sets, fitter, hooks);
    results.rows = std::move(restored.rows);
    results.rows.resize(sets.size());
    for (std::size_t set = 0; set < sets.size(); ++set) {
      if (results.rows[set].verdict.name.empty()) waiting.push_back(set);
    }
    fitter.warm_up();
  }

  std::size_t done = sets.size() - waiting.size();
  CommonFault common_fault;
  const bool any_kept = done > 0;
  // A row that the first rank fits stays in memory, so only the journal needs its text.
  const auto perform = [&](std::size_t set, ThreadPool& pool, const std::atomic<bool>& abandoned) {
    JournalEntry entry = fitter.fit(set, pool, &abandoned);
    std::string text = folder || !ranks.is_first() ? write_entry(entry) : "";
    if (ranks.is_first()) results.rows[set] = std::move(*entry.row);
    return text;
  };
  const auto collect = [&](std::size_t set, const std::string& entry) {
    RunRecord& row = results.rows[set];
    if (row.verdict.name.empty()) row = *read_entry(entry).row;
    // A data set with a fault is tried again on resuming, when it may have been mended.
    if (folder && !has_failed(row)) folder->add(entry);
    if (!any_kept) common_fault.note(row);
    ++done;
  };
  const auto watch = [&] {
    Interrupt{hooks.interrupt}.check();
    if (hooks.progress && ranks.is_first())
      hooks.progress("data sets", static_cast<double>(done) / sets.size());
  };
  try {
    share_out(waiting, ranks, {request.threads, perform, collect, watch});
    add_unlisted(std::move(restored.unlisted), results.rows);
    if (ranks.is_first() && std::ranges::all_of(results.rows, has_failed))
      refuse("no data set could be fitted. The first: {}", results.rows[0].verdict.reasons[0]);
  } catch (const InputError&) {
    if (folder) folder->abandon();
    throw;
  }
  if (folder) folder->finish(results.rows);
  return results;
}

}  // namespace tercet
