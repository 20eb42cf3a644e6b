// A run in the formats that other tools read.
#pragma once

#include <string>
#include <vector>

#include "host/io/results/run_record.hpp"

namespace tercet {

struct Export {
  std::vector<std::pair<std::string, std::string>> files;  // Names and contents.
  std::string remark = {};
};

struct ExportFormat {
  std::string name;
  std::vector<std::string> patterns;  // Of its files' names.
  std::string root;                   // What its reader is given, within the folder.
  // Why the run has no such form, or nothing.
  std::string (*obstacle)(const RunRecord&);
  Export (*convert)(const RunRecord&);
};

ExportFormat getdist_format();
ExportFormat anesthetic_format();
ExportFormat stan_format();

}  // namespace tercet
