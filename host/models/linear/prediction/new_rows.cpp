#include "host/models/linear/prediction/new_rows.hpp"

#include <cmath>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/where.hpp"
#include "host/models/linear/npy.hpp"
#include "host/models/open_table.hpp"

namespace tercet::linear {
namespace {

table::Table open_new_table(ModelRequest request, std::span<const Coding> codings) {
  if (request.data_file.ends_with(".npy")) {
    NpyFile file(request.data_file);
    std::vector<double> values(file.rows() * file.columns());
    file.read(0, values);
    std::vector<table::Column> columns(file.columns());
    for (std::size_t k = 0; k < values.size(); ++k)
      columns[k % columns.size()].numbers.push_back(values[k]);
    request.table = std::make_shared<const std::vector<table::Column>>(std::move(columns));
  }
  table::Wanted wanted;
  for (const Coding& coding : codings) {
    if (!coding.name.empty()) wanted.add(coding.name);
  }
  const table::Table whole = open_table(request, wanted);
  return whole.subset(table::rows_where(whole, request.where));
}

// Fitted columns that had no names are x1, x2 and so on, or else are found by their place.
std::optional<std::size_t> find_coded(const table::Table& table, const Coding& coding) {
  const std::vector<std::size_t> found = table.columns_named(
      coding.name.empty() ? fmt::format("x{}", coding.column + 1) : coding.name);
  if (found.size() == 1) return found[0];
  if (coding.name.empty() && coding.column < table.width() &&
      table.columns()[coding.column].name.empty())
    return coding.column;
  return std::nullopt;
}

void append_coded(const Coding& coding, table::Table::Row& row, std::size_t column,
                  std::vector<double>& values) {
  if (coding.levels.empty()) return values.push_back(row.require_number(column));
  const auto level = coding.levels.find(level_of(row.text(column), coding.is_text));
  if (level == coding.levels.end()) {
    row.refuse_cell(column, fmt::format("the label {} was not in the fitted data, so it has no "
                                        "coefficient. Correct it, or remove the row.",
                                        table::quote(row.text(column))));
  }
  for (int k = 0; k <= coding.levels.rbegin()->second; ++k)
    values.push_back(k == level->second ? 1 : 0);
}

}  // namespace

std::vector<double> read_new_rows(const ModelRequest& request, std::span<const Coding> codings,
                                  bool has_intercept, std::vector<std::string>& notes) {
  const table::Table table = open_new_table(request, codings);
  notes = table.reading.notes;
  const std::span<const Coding> predictors = codings.subspan(1);
  std::vector<std::size_t> columns;
  for (const Coding& coding : predictors) {
    const std::optional<std::size_t> column = find_coded(table, coding);
    if (!column) {
      refuse(
          "the fit needs one column {}, and {} lacks it. {}",
          coding.name.empty() ? fmt::format("x{}", coding.column + 1) : table::quote(coding.name),
          table.source(), table.list_columns());
    }
    columns.push_back(*column);
  }
  const std::optional<std::size_t> response = find_coded(table, codings[0]);
  std::vector<double> values;
  table.for_each_row([&](table::Table::Row& row) {
    if (has_intercept) values.push_back(1);
    for (std::size_t j = 0; j < columns.size(); ++j)
      append_coded(predictors[j], row, columns[j], values);
    values.push_back(response && !row.is_missing(*response) ? row.require_number(*response)
                                                            : std::nan(""));
  });
  return values;
}

}  // namespace tercet::linear
