// The one writer and the one reader of a run's record in JSON.
#pragma once

#include "host/io/results/ordered_json.hpp"
#include "host/io/results/run_record.hpp"

namespace tercet {

// As summary.json has it. The reader throws InputError, which names the folder.
Json write_summary(const RunRecord& record);
RunRecord read_summary(Json summary, const std::filesystem::path& folder);

// As a row of many data sets, which leaves out what depends on the machine or is common to all.
Json write_row(const RunRecord& record);
RunRecord read_row(Json row);

// Parts of a summary, for commands that print them without a run.
Json write_verdict(Verdict verdict);
Json write_marginals(std::vector<std::string> names, std::vector<Marginal> marginals);

// A folder's summary.json as it stands. Throws InputError unless it has a format that can be read.
Json load_summary(const std::filesystem::path& folder);

}  // namespace tercet
