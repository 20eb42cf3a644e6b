// What a resumed command keeps of its journal.
#pragma once

#include "host/app/data_sets/fit_one.hpp"

namespace tercet {

struct Restored {
  std::vector<RunRecord> rows;           // For each data set. With no verdict if it must be fitted.
  std::vector<RunRecord> unlisted;       // The rows of data sets that are no longer named.
  std::vector<std::string> new_entries;  // For the journal: rows that are renamed or withdrawn.
};

// Throws InputError if a fitted data set, the model or the settings have changed.
Restored restore_rows(const std::filesystem::path& folder, const std::filesystem::path& list_file,
                      const DataSets& sets, const Fitter& fitter, int threads,
                      const RunHooks& hooks);

// At the end, or among the others if those are in the order of their names, as a folder's are.
void add_unlisted(std::vector<RunRecord> unlisted, std::vector<RunRecord>& rows);

}  // namespace tercet
