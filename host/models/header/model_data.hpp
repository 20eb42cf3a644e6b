// The data of a user's model, by name: from a table, from JSON or from memory.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/io/table/table.hpp"

namespace tercet {

struct DataArray {
  std::vector<double> values;
  int dimensions = 1;  // 0 for a number, 2 for a matrix.
  int columns = 1;
  // Text in place of the values or, beside them, the digits of whole numbers that they round.
  std::vector<std::string> labels = {};
};

// Every method throws InputError, which names the place and the remedy.
class ModelData {
 public:
  virtual ~ModelData() = default;
  virtual std::string source() const = 0;
  virtual DataArray numbers(const std::string& name, int dimensions) = 0;
  // A column, with NaN where a value is missing.
  virtual DataArray numbers_with_gaps(const std::string& name) { return numbers(name, 1); }
  virtual std::vector<std::string> texts(const std::string& name) = 0;
  // Of what has been read so far.
  virtual table::Reading reading() const { return {}; }
};

// `open` is called at the first request. `renames` gives the table's name or number for a name of
// the model's.
std::unique_ptr<ModelData> table_data(std::function<table::Table(const table::Wanted&)> open,
                                      const std::string& source,
                                      const std::map<std::string, std::string>& renames,
                                      std::span<const std::string> where);

// `remedy` is for data that are not there.
std::unique_ptr<ModelData> data_in_memory(std::map<std::string, DataArray> arrays,
                                          const table::Options& options = {},
                                          const std::string& remedy = "Add them.");

enum class Gaps { refused, kept };

// A gap is NaN or what the options declare missing, and is kept as NaN. Placeholders such as -999
// are refused.
void screen(DataArray& array, const std::string& name, const table::Options& options, Gaps gaps);

}  // namespace tercet
