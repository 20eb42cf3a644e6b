#include "host/io/results/saved_table.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/base/whole_file.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/table.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet {
namespace {

[[noreturn]] void refuse_absent(std::string_view source, std::string_view name) {
  refuse("{} has no column {}, so it is not as the run saved it. Restore it, or run again.", source,
         table::quote(name));
}

// From the end, since a parameter may have the name of a column that follows the parameters.
std::vector<std::size_t> find_columns(const table::Table& data,
                                      const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, std::vector<std::size_t>> places;
  for (std::size_t column = 0; column < data.width(); ++column)
    places[data.columns()[column].name].push_back(column);
  std::vector<std::size_t> columns(names.size());
  for (std::size_t i = names.size(); i-- > 0;) {
    std::vector<std::size_t>& left = places[names[i]];
    if (left.empty()) refuse_absent(data.source(), names[i]);
    columns[i] = left.back();
    left.pop_back();
  }
  return columns;
}

}  // namespace

const std::vector<double>& SavedTable::column(std::string_view name) const {
  const auto found = std::find(names.rbegin(), names.rend(), name);
  if (found == names.rend()) refuse_absent(source, name);
  return columns[names.rend() - found - 1];
}

SavedTable read_saved_table(const std::filesystem::path& file,
                            const std::vector<std::string>& wanted) {
  SavedTable saved = {file.string(), {}, {}};
  std::error_code error;
  const auto bytes = std::filesystem::file_size(file, error);
  if (error) refuse("Cannot open {}: {}.", saved.source, error.message());
  if (bytes > table::max_file_bytes)
    refuse("{} passes the limit of {} GiB.", saved.source, table::max_file_bytes >> 30);
  require_memory(2.0 * bytes, saved.source, table::shorten_table);
  const table::Table data(read_file(file), saved.source, {{"chain", "draw", "log_like"}});
  if (!data.has_header()) refuse("{} has lost its header. Restore it, or run again.", saved.source);
  saved.names = wanted;
  for (std::size_t i = 0; wanted.empty() && i < data.width(); ++i)
    saved.names.push_back(data.columns()[i].name);
  const std::vector<std::size_t> kept = find_columns(data, saved.names);
  saved.columns.resize(kept.size());
  for (std::vector<double>& column : saved.columns) column.reserve(data.row_count());
  data.for_each_row([&](table::Table::Row& row) {
    for (std::size_t i = 0; i < kept.size(); ++i) {
      const std::optional<double> value = table::parse_number(row.text(kept[i]));
      if (!value) row.refuse_cell(kept[i], table::number_fault(row.text(kept[i])));
      saved.columns[i].push_back(*value);
    }
  });
  return saved;
}

SavedTable read_saved_chains(const std::filesystem::path& file, std::vector<std::string> wanted) {
  if (!wanted.empty()) wanted.insert(wanted.begin(), {"chain", "draw"});
  SavedTable table = read_saved_table(file, wanted);
  const auto take = [&](std::string_view name) {
    const auto i = std::ranges::find(table.names, name) - table.names.begin();
    if (i == std::ssize(table.names)) refuse_absent(table.source, name);
    std::vector<double> column = std::move(table.columns[i]);
    table.names.erase(table.names.begin() + i);
    table.columns.erase(table.columns.begin() + i);
    return column;
  };
  const std::vector<double> chain = take("chain");
  const std::vector<double> draw = take("draw");
  const std::size_t length = chain.empty() ? 0 : std::ranges::count(chain, chain.front());
  bool is_whole = length > 0 && chain.size() % length == 0 && !table.columns.empty();
  for (std::size_t row = 1; is_whole && row < chain.size(); ++row)
    is_whole = row % length == 0 || (chain[row] == chain[row - 1] && draw[row] > draw[row - 1]);
  if (!is_whole) {
    refuse(
        "{} does not hold whole chains in order, as the run saved them. Restore it, or run again.",
        table.source);
  }
  table.chains = static_cast<int>(chain.size() / length);
  return table;
}

// With n live points, the shrinkage of ln X at a death has the sd 1 / n. It moves ln Z by the
// posterior mass beyond that death, less L X / Z.
Estimate log_z_of(const SavedTable& dead_points) {
  const std::vector<double>& log_like = dead_points.column("log_like");
  const std::vector<double>& log_volume = dead_points.column("log_volume");
  const std::vector<double>& live = dead_points.column("live_points");
  const auto [weights, log_z] = normalize(dead_points.column("log_weight"));
  double beyond = 1;
  double variance = 0;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    beyond -= weights[k];
    const double floor = weights[k] > 0 ? std::exp(log_like[k] - log_z + log_volume[k]) : 0;
    variance += std::pow((beyond - floor) / live[k], 2);
  }
  return {log_z, std::sqrt(variance)};
}

}  // namespace tercet
