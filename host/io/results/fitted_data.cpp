#include "host/io/results/fitted_data.hpp"

#include <fmt/format.h>

#include <cstring>

#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/results/saved_table.hpp"

namespace tercet {

std::vector<RunText> fitted_data_files(const Data* fitted) {
  if (fitted == nullptr || fitted->is_reference) return {};
  const Data& data = *fitted;
  std::string text;
  for (const auto& [role, values] : data.columns) text += role + ',';
  for (std::size_t row = 0; row < data.columns.begin()->second.size(); ++row) {
    text.back() = '\n';
    for (const auto& [role, values] : data.columns)
      fmt::format_to(std::back_inserter(text), "{},", values[row]);
  }
  text.back() = '\n';
  std::vector<RunText> files;
  files.push_back({fitted_data_file_name, std::move(text)});
  // As text, a large matrix would take longer to write than the run takes.
  if (!data.covariance.empty())
    files.push_back({fitted_covariance_file_name, std::string(bytes_of(data.covariance))});
  return files;
}

std::optional<Data> read_fitted_data(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / fitted_data_file_name)) return std::nullopt;
  const SavedTable table = read_saved_table(folder / fitted_data_file_name);
  Data data;
  for (const std::string& role : table.names) data.columns[role] = table.column(role);
  const std::filesystem::path matrix = folder / fitted_covariance_file_name;
  if (!std::filesystem::exists(matrix)) return data;
  const std::string bytes = read_file(matrix);
  if (bytes.size() != table.rows() * table.rows() * sizeof(double)) {
    refuse("{} is not a matrix for the {} rows of {}. Restore both.", matrix.string(), table.rows(),
           table.source);
  }
  data.covariance.resize(table.rows() * table.rows());
  std::memcpy(data.covariance.data(), bytes.data(), bytes.size());
  return data;
}

}  // namespace tercet
