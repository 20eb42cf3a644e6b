#include "host/io/results/saved_table.hpp"

#include <algorithm>
#include <unordered_map>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/table.hpp"
#include "host/io/table/text_file.hpp"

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
  const table::Table data(table::read_bytes(file), saved.source, {{"chain", "draw", "log_like"}});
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

}  // namespace tercet
