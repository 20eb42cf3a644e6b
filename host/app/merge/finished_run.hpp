// A result as its files hold it, with no model behind it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/app/run/summary.hpp"
#include "host/io/results/run_directory.hpp"

namespace tercet {

struct ResultTable {
  std::string_view file_name;
  std::vector<std::string> names;  // Without chain and draw.
  int chains = 0;                  // 0 for dead points.
  i64 length = 0;
  std::vector<std::vector<double>> columns = {};  // Chain after chain.

  i64 rows() const { return std::max(chains, 1) * length; }
};

// NOLINTNEXTLINE(bugprone-exception-escape): only Json's own destructor allocates.
struct FinishedRun {
  std::string name;  // For messages.
  Json summary;
  std::vector<ResultTable> tables;  // The draws first.
  std::vector<RunText> texts = {};  // The fitted data.

  const ResultTable& draws() const { return tables.front(); }
  // Null if it has none.
  const ResultTable* table(std::string_view file_name) const;
};

// Throws InputError.
FinishedRun load_finished_run(const std::filesystem::path& folder);

FinishedRun finished_run(std::string name, Json summary, const std::vector<RunTable>& tables,
                         ThreadPool& pool);

void save_finished_run(const RunDirectory& directory, const FinishedRun& run, ThreadPool& pool);

// A few thousand of the draws, evenly spread: enough for a histogram.
Draws sample_of(const ResultTable& draws);

// For the way between two ranks of one build: a description, and then each column's bytes.
void send_finished_run(const FinishedRun& run, const std::function<void(std::string_view)>& send);
FinishedRun receive_finished_run(const std::function<std::string()>& receive);

}  // namespace tercet
