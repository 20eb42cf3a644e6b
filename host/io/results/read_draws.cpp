#include "host/io/results/read_draws.hpp"

#include <algorithm>
#include <map>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/labels.hpp"
#include "host/io/table/table.hpp"
#include "host/io/table/text_file.hpp"

namespace tercet {
namespace {

using table::quote;
using table::Table;

using ChainRows = std::vector<std::pair<double, std::size_t>>;       // Each one's number and row.
using Chains = std::map<std::pair<double, std::string>, ChainRows>;  // By label_order.

std::size_t index_column(const Table& data, std::string_view name) {
  auto columns = data.columns_named(name);
  // "draw[1]" is a parameter, not "draw" with a unit.
  std::erase_if(columns,
                [&](std::size_t i) { return table::name_key(data.columns()[i].name) != name; });
  if (columns.size() == 1) return columns[0];
  refuse("{} needs one column named '{}' and has {}. {}", data.source(), name, columns.size(),
         data.list_columns());
}

// What Stan, pandas and R's posterior package write beside the parameters.
bool is_bookkeeping(std::string_view name) {
  return (name.ends_with("__") && name != "lp__") || name.starts_with("Unnamed: ") ||
         name == ".iteration";
}

std::vector<std::size_t> parameter_columns(const Table& data, std::size_t chain, std::size_t draw) {
  std::vector<std::size_t> columns;
  std::map<std::string_view, std::size_t> seen;
  for (std::size_t column = 0; column < data.width(); ++column) {
    const std::string& name = data.columns()[column].name;
    if (name.empty() || is_bookkeeping(name)) continue;
    if (const auto [first, is_new] = seen.emplace(name, column); !is_new) {
      refuse("{}: columns {} and {} are both named {}. Rename or remove one.", data.source(),
             first->second + 1, column + 1, quote(name));
    }
    if (std::ranges::any_of(name, [](unsigned char c) { return c < ' '; })) {
      refuse("{}: the name of column {} has a control character. Rename it.", data.source(),
             data.label(column));
    }
    if (column != chain && column != draw) columns.push_back(column);
  }
  if (columns.empty()) {
    refuse("{} has no parameter column beside chain and draw. {}", data.source(),
           data.list_columns());
  }
  return columns;
}

// Unnamed columns at the start are an index. Elsewhere they may only be empty padding.
std::vector<std::size_t> padding_columns(const Table& data) {
  std::vector<std::size_t> columns;
  bool past_index = false;
  for (std::size_t column = 0; column < data.width(); ++column) {
    past_index = past_index || !data.columns()[column].name.empty();
    if (past_index && data.columns()[column].name.empty()) columns.push_back(column);
  }
  return columns;
}

double parameter_value(Table::Row& row, std::size_t column) {
  const std::string_view cell = row.text(column);
  if (row.index() == 0 && !table::is_missing(cell) && !table::is_value(cell))
    row.refuse_cell(column, quote(cell) + " is not a number. Correct it, or remove the column.");
  return row.require_number(column);
}

// The rows chain after chain, in draw order.
std::vector<std::size_t> ordered_rows(const Table& data, Chains& chains) {
  std::vector<std::size_t> rows;
  const auto& [first_key, first_draws] = *chains.begin();
  for (auto& [key, draws] : chains) {
    const std::string& label = key.second;
    std::ranges::sort(draws);
    const auto repeat =
        std::ranges::adjacent_find(draws, {}, &std::pair<double, std::size_t>::first);
    if (repeat != draws.end()) {
      refuse("{}, lines {} and {}: chain {} has draw {} twice. Give each run its own chain labels.",
             data.source(), data.line_of(repeat[0].second), data.line_of(repeat[1].second),
             quote(label), repeat->first);
    }
    if (draws.size() != first_draws.size()) {
      refuse("{}: chain {} has {} draws but chain {} has {}. Cut the chains to one length.",
             data.source(), quote(first_key.second), first_draws.size(), quote(label),
             draws.size());
    }
    for (const auto& draw : draws) rows.push_back(draw.second);
  }
  return rows;
}

}  // namespace

DrawTable read_draws(const std::filesystem::path& file, const table::Options& options) {
  return parse_draws(table::read_text_file(file, options.encoding), file, options);
}

DrawTable parse_draws(std::string text, const std::string& source, table::Options options) {
  const std::size_t bytes = text.size();
  options.missing = {"none"};  // A sampler writes no placeholders.
  const Table data(std::move(text), source, {{"chain", "draw"}}, options);
  const std::size_t chain_column = index_column(data, "chain");
  const std::size_t draw_column = index_column(data, "draw");
  const auto parameters = parameter_columns(data, chain_column, draw_column);
  const auto padding = padding_columns(data);

  require_memory(bytes + 1.0 * data.row_count() * (parameters.size() + 12) * sizeof(double), source,
                 "Thin the draws, or keep fewer columns.");
  DrawTable result;
  result.values.resize(parameters.size());
  for (std::vector<double>& values : result.values) values.reserve(data.row_count());
  Chains chains;
  data.for_each_row([&](Table::Row& row) {
    const std::string_view label = row.text(chain_column);
    if (table::is_missing(label)) row.refuse_cell(chain_column, table::number_fault(label));
    chains[table::label_order(label)].emplace_back(row.require_number(draw_column), row.index());
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      result.values[i].push_back(parameter_value(row, parameters[i]));
    }
    for (const std::size_t column : padding) {
      if (row.text(column).empty()) continue;
      row.refuse_cell(column, "this column has values but no name. Name it or remove it.");
    }
  });

  const auto rows = ordered_rows(data, chains);
  result.chains = static_cast<int>(chains.size());
  std::vector<double> ordered(rows.size());
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    result.names.push_back(data.columns()[parameters[i]].name);
    for (std::size_t k = 0; k < rows.size(); ++k) ordered[k] = result.values[i][rows[k]];
    result.values[i].swap(ordered);
  }
  return result;
}

}  // namespace tercet
