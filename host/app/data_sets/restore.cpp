#include "host/app/data_sets/restore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "host/app/data_sets/journal.hpp"
#include "host/app/data_sets/results_table.hpp"
#include "host/io/results/manifest.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

std::string name_in(std::string_view row) { return Json::parse(row).at("data_set"); }

// Equal for the same data under another name, whose seed is another.
std::string fingerprint(Json facts) {
  facts.erase("--seed");
  return facts.dump();
}

class Restorer {
 public:
  Restorer(const DataSets& sets, const Fitter& fitter, int threads, const RunHooks& hooks)
      : sets_(sets), fitter_(fitter), hooks_(hooks), pool_(threads), entries_(sets.size()) {}

  Restored restore(const fs::path& folder, const fs::path& list_file) && {
    read(folder / journal_file_name);
    if (!unlisted_.empty()) find_those_beside_list(list_file.parent_path());
    if (!unlisted_.empty()) follow_moves(fs::exists(folder / results_file_name));
    keep_listed();
    for (const auto& [id, entry] : unlisted_) {
      restored_.unlisted.emplace_back(row_of(entry));
      gone_.push_back(name_in(row_of(entry)));
    }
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

  // A data set's last entry counts. One without a row says that it now has another name.
  void read(const fs::path& journal) {
    std::unordered_map<u64, std::size_t> places;
    for (std::size_t set = 0; set < sets_.size(); ++set) places[fitter_.id_of(set)] = set;
    const std::size_t damaged = read_journal(journal, [&](std::string_view entry) {
      const u64 id = std::strtoull(&entry[entry.find(':') + 1], nullptr, 10);
      const auto place = places.find(id);
      (place != places.end() ? entries_[place->second] : unlisted_[id]) =
          entry.find(',') != entry.npos ? entry : "";
    });
    std::erase_if(unlisted_, [](const auto& each) { return each.second.empty(); });
    if (damaged > 0) {
      notify(fmt::format("{} has {} damaged line{}. What they held is fitted again.",
                         journal_file_name, damaged, damaged > 1 ? "s" : ""));
    }
  }

  // A file that was found beside its list has only the list's name for it once it has gone.
  void find_those_beside_list(const fs::path& list_folder) {
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      if (!entries_[set].empty() || !fitter_.has_lost_its_file(set)) continue;
      if (auto found = unlisted_.extract(hash_text((list_folder / sets_.name(set)).string())))
        entries_[set] = std::move(found.mapped());
    }
  }

  // A data set with no entry takes that of an unlisted one with the same data. While some have
  // never been fitted it might be a twin instead, so then its file must have the same name too.
  void follow_moves(bool all_were_fitted) {
    std::vector<Json> facts(sets_.size());
    for_each_set([&](int set) {
      if (entries_[set].empty()) facts[set] = fitter_.facts_now(set);
    });
    const auto key_of = [&](const Json& own, const fs::path& name) {
      return fingerprint(own) + (all_were_fitted ? "" : name.filename().string());
    };
    const auto sample =
        std::ranges::find_if_not(facts, [](const Json& each) { return each.is_null(); });
    if (sample == facts.end()) return;
    std::multimap<std::string, u64> candidates;
    for (const auto& [id, text] : unlisted_) {
      const Json entry = Json::parse(text);
      fitter_.require_same_model(entry, *sample);
      candidates.emplace(key_of(entry.at("facts"), name_in(row_of(text))), id);
    }
    for (std::size_t set = 0; set < sets_.size(); ++set) {
      if (facts[set].is_null()) continue;
      const auto match = candidates.find(key_of(facts[set], sets_.name(set)));
      if (match == candidates.end()) continue;
      Json entry = Json::parse(unlisted_.extract(match->second).mapped());
      entry["id"] = fitter_.id_of(set);
      entry["facts"] = facts[set];
      entry["row"]["data_set"] = sets_.name(set);
      entries_[set] = entry.dump(-1, ' ', false, Json::error_handler_t::replace);
      restored_.new_entries.push_back(entries_[set]);
      restored_.new_entries.push_back(Json{{"id", match->second}}.dump());
      candidates.erase(match);
    }
  }

  void keep_listed() {
    restored_.rows.resize(sets_.size());
    std::atomic<bool> any_other_build = false;
    std::vector<char> is_gone(sets_.size());
    for_each_set([&](int set) {
      const std::string entry = std::move(entries_[set]);
      if (entry.empty()) return;
      is_gone[set] = static_cast<char>(fitter_.has_lost_its_file(set));
      bool other_build = false;
      if (is_gone[set] == 0 && !fitter_.can_keep(set, Json::parse(entry), other_build)) return;
      restored_.rows[set] = row_of(entry);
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
  std::vector<std::string> entries_;
  std::map<u64, std::string> unlisted_;
  std::vector<std::string> gone_;
  Restored restored_;
};

}  // namespace

Restored restore_rows(const fs::path& folder, const fs::path& list_file, const DataSets& sets,
                      const Fitter& fitter, int threads, const RunHooks& hooks) {
  return Restorer(sets, fitter, threads, hooks).restore(folder, list_file);
}

void add_unlisted(std::vector<std::string> unlisted, std::vector<std::string>& rows) {
  if (unlisted.empty()) return;
  // Each row begins with its name.
  const bool is_sorted = std::ranges::is_sorted(rows);
  std::ranges::sort(unlisted);
  std::ranges::move(unlisted, std::back_inserter(rows));
  if (is_sorted) std::ranges::inplace_merge(rows, rows.end() - std::ssize(unlisted));
}

}  // namespace tercet
