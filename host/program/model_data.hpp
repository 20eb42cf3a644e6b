// The data of a user's model, by name: from a table, from JSON or from memory.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tercet {
namespace table {
class Table;
}

struct DataArray {
  std::vector<double> values;
  int dimensions = 1;  // 0 for a number, 2 for a matrix.
  int columns = 1;
};

// Every method throws InputError, which names the place and the remedy.
class ModelData {
 public:
  virtual ~ModelData() = default;
  virtual std::string source() const = 0;
  virtual DataArray numbers(const std::string& name, int dimensions) = 0;
  virtual std::vector<std::string> texts(const std::string& name) = 0;
};

// JSON if its name or first character says so, and otherwise a table. With no file, asking for
// anything is an error. `renames` gives the file's name or number for a name of the model's.
std::unique_ptr<ModelData> open_model_data(const std::string& file,
                                           const std::map<std::string, std::string>& renames,
                                           std::span<const std::string> where);

// The same for a table's text, which messages call `source`.
std::unique_ptr<ModelData> table_data(std::string text, const std::string& source,
                                      const std::map<std::string, std::string>& renames,
                                      std::span<const std::string> where);

// The same for a table that is parsed already.
std::unique_ptr<ModelData> table_data(std::shared_ptr<const table::Table> rows,
                                      const std::map<std::string, std::string>& renames,
                                      std::span<const std::string> where);

std::unique_ptr<ModelData> data_in_memory(std::map<std::string, DataArray> arrays);

}  // namespace tercet
