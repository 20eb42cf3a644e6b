#include "host/run/saved_table.hpp"

#include <algorithm>
#include <set>

#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"
#include "host/table/table.hpp"
#include "host/table/text_file.hpp"

namespace tercet {
namespace {

[[noreturn]] void refuse_absent(std::string_view source, std::string_view name) {
  table::refuse("{} has no column {}, so it is not as the run saved it. Restore it, or run again.",
                source, table::quote(name));
}

}  // namespace

const std::vector<double>& SavedTable::column(std::string_view name) const {
  const auto found = std::find(names.rbegin(), names.rend(), name);
  if (found == names.rend()) refuse_absent(source, name);
  return columns[names.rend() - found - 1];
}

SavedTable read_saved_table(const std::filesystem::path& file,
                            const std::vector<std::string>& wanted) {
  const std::string text = table::read_text_file(file);
  SavedTable saved = {file.string(), {}, {}};
  const table::Table data(text, saved.source, {"chain", "draw", "log_like"});
  const std::set<std::string_view> is_wanted(wanted.begin(), wanted.end());
  std::vector<std::size_t> kept;
  for (std::size_t column = 0; column < data.names().size(); ++column) {
    if (!wanted.empty() && !is_wanted.contains(data.names()[column])) continue;
    kept.push_back(column);
    saved.names.push_back(data.names()[column]);
    saved.columns.emplace_back().reserve(data.row_count());
  }
  if (kept.empty()) refuse_absent(saved.source, wanted.empty() ? "with a name" : wanted.front());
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
