#include "host/models/open_table.hpp"

#include <fmt/format.h>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/summary_rows.hpp"
#include "host/io/table/text_file.hpp"
#include "host/io/table/where.hpp"

namespace tercet {
namespace {

void add_requested_names(const ModelRequest& request, table::Wanted& wanted) {
  table::add_names(request.where, wanted);
  for (const auto& [role, column] : parse_assignments(request.columns)) wanted.add(column);
  if (request.model != "linear") return;
  const linear::Options& options = request.linear;
  wanted.add(options.response.empty() ? "y" : options.response);
  for (const std::string& list : {options.predictors, options.exclude, options.categorical}) {
    for (const std::string_view name : table::split_list(list, ",")) wanted.add(name);
  }
}

// The options that choose the data, as keywords.
std::string python_keywords(const ModelRequest& request) {
  const linear::Options& linear = request.linear;
  const std::pair<std::string_view, std::string> options[] = {
      {"columns", request.columns},  {"where", fmt::to_string(fmt::join(request.where, " && "))},
      {"response", linear.response}, {"predictors", linear.predictors},
      {"exclude", linear.exclude},   {"categorical", linear.categorical}};
  std::string text;
  for (const auto& [name, value] : options) {
    if (!value.empty()) text += fmt::format(", {}={:?}", name, value);
  }
  return text;
}

}  // namespace

std::map<std::string, std::string> parse_assignments(std::string_view text) {
  std::map<std::string, std::string> assignments;
  for (const std::string_view part : table::split_list(text, ",")) {
    const auto sides = table::split_list(part, "=");
    if (!part.empty() && (sides.size() != 2 || sides[1].empty()))
      refuse("--columns: cannot read {}. Write ROLE=COLUMN, as in --columns y=2.",
             table::quote(part));
    if (!part.empty() && !assignments.emplace(sides[0], sides[1]).second)
      refuse("--columns: {} is given twice. Give it once.", table::quote(sides[0]));
  }
  return assignments;
}

std::string read_data_file(const ModelRequest& request) {
  try {
    return table::read_text_file(request.data_file, request.reading.encoding);
  } catch (const table::BinaryTable& format) {
    refuse(
        "{0} Or fit it in Python:\n  import tercet, {1}; print(tercet.sample({2:?}, "
        "data={1}.{3}({4:?}){5}))",
        format.what(), format.module, request.model, format.function, request.data_file,
        python_keywords(request));
  }
}

table::Table open_table(const ModelRequest& request, table::Wanted wanted,
                        std::optional<std::string> text) {
  if (request.rows) return *request.rows;
  if (request.table)
    return table::without_summary_rows({request.table, request.data_file, request.reading});
  add_requested_names(request, wanted);
  return table::without_summary_rows({text ? std::move(*text) : read_data_file(request),
                                      request.data_file, wanted, request.reading});
}

}  // namespace tercet
