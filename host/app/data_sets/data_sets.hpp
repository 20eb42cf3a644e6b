// The data sets of one command: files, or groups of one table's rows.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "host/app/data_sets/groups.hpp"
#include "host/app/run/request.hpp"

namespace tercet {

// What a user asks beyond one run.
struct DataSetsRequest {
  std::vector<std::string> files;  // Or folders of them.
  std::string list_file;
  std::string group_column;
  bool save_draws = false;

  bool asks_for_many() const {
    return !files.empty() || !list_file.empty() || !group_column.empty();
  }
};

class DataSets {
 public:
  // Reads a table that is to be grouped, but no file of a list. Throws InputError.
  DataSets(const DataSetsRequest& request, ModelRequest model);

  std::size_t size() const { return sets_.size(); }
  // A path, or a label. No two are equal.
  const std::string& name(std::size_t set) const { return sets_[set].label; }
  // The request for this one alone. Thread-safe. Throws InputError.
  ModelRequest model(std::size_t set) const;

 private:
  void list_files(const DataSetsRequest& request);
  void divide_table(const std::string& column);

  ModelRequest model_;
  std::vector<table::RowGroup> sets_;
  std::optional<table::Table> table_;
};

}  // namespace tercet
