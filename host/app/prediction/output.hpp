// A prediction as text, as JSON and as files. docs/reference/results.md describes the last two.
#pragma once

#include <filesystem>

#include "host/app/prediction/checks.hpp"

namespace tercet {

// The prediction must outlive it.
class PredictionOutput {
 public:
  PredictionOutput(const Prediction& prediction, ThreadPool& pool);

  std::string text() const;
  std::string json() const;

  // Of the files that `save` may write.
  static std::vector<std::string> file_names();
  void save(const std::filesystem::path& folder, ThreadPool& pool) const;

 private:
  const Prediction& prediction_;
  std::vector<ResponseSummary> summaries_;
};

// The prediction's own, and those on its plan and its run.
std::vector<std::string> notes_of(const Prediction& prediction);

}  // namespace tercet
