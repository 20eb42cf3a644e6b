#include "host/app/data_sets/restore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "host/app/data_sets/results_table.hpp"
#include "host/base/hash.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

class Restorer {
 public:
  Restorer(const DataSets& sets, const Fitter& fitter, int threads, const RunHooks& hooks)
      : sets_(sets), fitter_(fitter), hooks_(hooks), pool_(threads), entries_(sets.size()) {}

  Restored restore(const fs::path& folder, const fs::path& list_file) && {
    read(folder / journal_file_name);
    if (!unlisted_.empty()) find_those_beside_list(list_file.parent_path());
    if (!unlisted_.empty()) follow_moves(fs::exists(folder / results_file_name));
    if (!unlisted_.empty() && !fitter_.table_hash().empty()) withdraw_misread_labels();
    keep_listed();
    for (auto& [id, entry] : unlisted_)
      gone_.push_back(restored_.unlisted.emplace_back(std::move(*entry.row)).data_set);
    if (!gone_.empty()) {
      notify(fmt::format(
          "{}{} no longer among the inputs. What was fitted stays in the table.",
          table::quote(std::ranges::min(gone_)),
          gone_.size() > 1 ? fmt::format(" and {} more are", gone_.size() - 1) : " is"));
    }
    return std::move(restored_);
  }

 private:
  void notify(const std::string& text) const {
    if (hooks_.notice) hooks_.notice(text);
  }

  void for_each_set(const std::function<void(int)>& task) {
    pool_.for_each(static_cast<int>(sets_.size()), [&](int set) {
      Interrupt{hooks_.interrupt}.check();
      task(set);
    });
  }

  // A data set's last entry counts. One without a row withdraws those before it.
  void read(const fs::path& journal) {
    std::unordered_map<u64, std::size_t> places;
    for (std::size_t set = 0; set < sets_.size(); ++set) places[fitter_.id_of(set)] = set;
    auto [entries, damaged] = read_journal(journal, pool_);
    for (JournalEntry& entry : entries) {
      const auto place = places.find(entry.id);
      JournalEntry& last = place != places.end() ? entries_[place->second] : unlisted_[entry.id];
      last = std::move(entry);
    }
    std::erase_if(unlisted_, [](const auto& each) { return !each.second.row; });
    if (damaged > 0) {
      notify(fmt::format("{} has {} damaged line{}. What they held is fitted again.",
                         journal_file_name, damaged, damaged > 1 ? "s" : ""));
    }
  }

  // A file that was found beside its list has only the list's name for it once it has gone.
  void find_those_beside_list(const fs::path& list_folder) {
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      if (entries_[set].row || !fitter_.has_lost_its_file(set)) continue;
      if (auto found = unlisted_.extract(hash_text((list_folder / sets_.name(set)).string())))
        entries_[set] = std::move(found.mapped());
    }
  }

  // A data set with no entry takes that of an unlisted one with the same data. While some have
  // never been fitted it might be a twin instead, so then its file must have the same name too.
  void follow_moves(bool all_were_fitted) {
    using Facts = JournalEntry::Facts;
    std::vector<Facts> facts(sets_.size());
    for_each_set([&](int set) {
      if (!entries_[set].row) facts[set] = fitter_.facts_now(set);
    });
    // The seed is a hash of the name, so it says nothing of the data.
    const auto key_of = [&](Facts own, const fs::path& name) {
      own["--seed"] = all_were_fitted ? "" : name.filename().string();
      return own;
    };
    const auto sample = std::ranges::find_if(facts, [](const Facts& own) { return !own.empty(); });
    if (sample == facts.end()) return;
    std::multimap<Facts, u64> candidates;
    for (const auto& [id, entry] : unlisted_) {
      fitter_.require_same_model(entry, *sample);
      candidates.emplace(key_of(entry.facts, entry.row->data_set), id);
    }
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      if (facts[set].empty()) continue;
      const auto match = candidates.find(key_of(facts[set], sets_.name(set)));
      if (match == candidates.end()) continue;
      JournalEntry& entry = entries_[set] = std::move(unlisted_.extract(match->second).mapped());
      entry.id = fitter_.id_of(set);
      entry.facts = facts[set];
      entry.row->data_set = sets_.name(set);
      entry = read_entry(restored_.new_entries.emplace_back(write_entry(entry)));
      restored_.new_entries.push_back(write_entry({match->second}));
      candidates.erase(match);
    }
  }

  // A label that is gone from an unchanged table was a misreading of it. Release 0.1.0 stored no
  // hash of the table, but its misreading is known: it ended a label at a #.
  void withdraw_misread_labels() {
    std::set<std::string> stems;
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      const std::string& label = sets_.name(set);
      const std::string stem = label.substr(0, label.find('#'));
      if (stem != label) stems.insert(stem.substr(0, stem.find_last_not_of(" \t") + 1));
    }
    std::erase_if(unlisted_, [&](const auto& each) {
      const auto& [id, entry] = each;
      if (entry.table_hash.empty() ? !stems.contains(entry.row->data_set)
                                   : entry.table_hash != fitter_.table_hash())
        return false;
      restored_.new_entries.push_back(write_entry({id}));
      notify(fmt::format("{} is no label of the table as it is now read, so its row is dropped.",
                         table::quote(entry.row->data_set)));
      return true;
    });
  }

  void keep_listed() {
    restored_.rows.resize(sets_.size());
    std::atomic<bool> any_other_build = false;
    std::vector<char> is_gone(sets_.size());
    for_each_set([&](int set) {
      JournalEntry entry = std::move(entries_[set]);
      if (!entry.row) return;
      is_gone[set] = static_cast<char>(fitter_.has_lost_its_file(set));
      bool other_build = false;
      if (is_gone[set] == 0 && !fitter_.can_keep(set, entry, other_build)) return;
      restored_.rows[set] = std::move(*entry.row);
      if (other_build) any_other_build = true;
    });
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      if (is_gone[set] != 0) gone_.push_back(sets_.name(set));
    }
    if (any_other_build)
      notify("some rows are from another build. They are as valid, and are kept.");
  }

  const DataSets& sets_;
  const Fitter& fitter_;
  const RunHooks& hooks_;
  ThreadPool pool_;
  std::vector<JournalEntry> entries_;
  std::map<u64, JournalEntry> unlisted_;
  std::vector<std::string> gone_;
  Restored restored_;
};

}  // namespace

Restored restore_rows(const fs::path& folder, const fs::path& list_file, const DataSets& sets,
                      const Fitter& fitter, int threads, const RunHooks& hooks) {
  return Restorer(sets, fitter, threads, hooks).restore(folder, list_file);
}

void add_unlisted(std::vector<RunRecord> unlisted, std::vector<RunRecord>& rows) {
  const bool is_sorted = std::ranges::is_sorted(rows, {}, &RunRecord::data_set);
  std::ranges::sort(unlisted, {}, &RunRecord::data_set);
  std::ranges::move(unlisted, std::back_inserter(rows));
  if (is_sorted)
    std::ranges::inplace_merge(rows, rows.end() - std::ssize(unlisted), {}, &RunRecord::data_set);
}

}  // namespace tercet
