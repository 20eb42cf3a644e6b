#include "host/linear/read_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/table/cell_text.hpp"
#include "host/table/labels.hpp"
#include "host/table/refuse.hpp"
#include "host/table/row_filter.hpp"

namespace tercet::linear {
namespace {

using table::refuse;
using table::Table;

constexpr std::size_t most_levels = 10'000;

// In numerical order if they are numbers, so that the order of the rows does not matter.
using Level = std::pair<double, std::string>;

struct Variable {
  std::size_t column;
  bool is_named_categorical = false;
  bool is_categorical = false;  // Text makes it so too.
  std::map<Level, int> levels = {};
  std::map<Level, std::string> spellings = {};
  std::size_t numbers = 0;
  std::size_t texts = 0;
};

Level level_of(std::string_view cell) {
  const std::optional<double> number = table::parse_number(cell);
  return number && std::isfinite(*number) ? Level(*number, fmt::format("{}", *number))
                                          : Level(infinity(), table::undouble_quotes(cell));
}

std::vector<std::size_t> listed_columns(const Table& table, const std::string& list,
                                        std::string_view option) {
  std::vector<std::size_t> columns;
  for (const std::string_view name : table::split_list(list, ",")) {
    if (!name.empty()) columns.push_back(table.find_column(name, option));
  }
  return columns;
}

std::size_t response_column(const Table& table, const Options& options) {
  if (!options.response.empty()) return table.find_column(options.response, "--response");
  const std::vector<std::size_t> named_y = table.columns_named("y");
  if (named_y.size() != 1)
    refuse("which column of {} is the response? {} Choose one with --response.", table.source(),
           table.list_columns());
  return named_y[0];
}

std::string name_of(const Table& table, std::size_t column) {
  return table.has_header() && !table.names()[column].empty() ? table.names()[column]
                                                              : fmt::format("x{}", column + 1);
}

// The response, and then the predictors.
std::vector<Variable> choose_variables(const Table& table, const Options& options,
                                       std::vector<std::string>& notes) {
  const std::size_t response = response_column(table, options);
  std::vector<std::size_t> columns = listed_columns(table, options.predictors, "--predictors");
  if (std::ranges::count(columns, response) > 0)
    refuse("--predictors names the response, {}. Leave it out.", table.label(response));
  if (options.predictors.empty()) {
    // As R and pandas write them.
    const bool has_row_names = table.has_header() && response != 0 &&
                               (table.names()[0].empty() || table.names()[0] == "Unnamed: 0");
    if (has_row_names)
      notes.emplace_back(
          "The first column has no name, so it was taken for row names, not a predictor.");
    for (std::size_t column = has_row_names ? 1 : 0; column < table.width(); ++column) {
      if (column != response && column != table.group_column()) columns.push_back(column);
    }
  }
  for (const std::size_t column : listed_columns(table, options.exclude, "--exclude"))
    std::erase(columns, column);
  std::vector<Variable> variables = {{response}};
  for (const std::size_t column : columns) variables.push_back({column});
  for (const std::size_t column : listed_columns(table, options.categorical, "--categorical")) {
    const auto found =
        std::ranges::find(variables.begin() + 1, variables.end(), column, &Variable::column);
    if (found == variables.end())
      refuse("--categorical names column {}, which is not a predictor.", table.label(column));
    found->is_named_categorical = true;
  }
  return variables;
}

bool is_none(std::string_view cell) { return table::name_key(cell) == "none"; }

bool is_missing(const Variable& variable, std::string_view cell) {
  return table::is_missing(cell) && !(variable.is_named_categorical && is_none(cell));
}

class Reader {
 public:
  Reader(const Table& table, const Options& options, std::span<const std::string> where)
      : table_(table),
        options_(options),
        filter_(table, table::parse_conditions(where)),
        variables_(choose_variables(table, options, notes_)) {}

  Dataset read() {
    survey();
    DatasetBuilder builder(predictor_names(), !options_.no_intercept, rows_);
    std::vector<double> values;
    table_.for_each_row([&](Table::Row& row) {
      if (!filter_.keeps(row) || (incomplete_ > 0 && first_missing(row) != nullptr)) return;
      values.clear();
      for (const Variable& variable : std::span(variables_).subspan(1))
        append(variable, row, values);
      builder.add(values, row.require_number(variables_[0].column));
    });
    Dataset data = std::move(builder).finish();
    data.notes = std::move(notes_);
    return data;
  }

 private:
  const Variable* first_missing(const Table::Row& row) const {
    const auto found = std::ranges::find_if(variables_, [&](const Variable& each) {
      return is_missing(each, table::trim(row.text(each.column)));
    });
    return found == variables_.end() ? nullptr : &*found;
  }

  // Counts the rows, and learns which columns are text.
  void survey() {
    std::string first_gap;
    table_.for_each_row([&](Table::Row& row) {
      if (!filter_.keeps(row)) return;
      if (const Variable* gap = first_missing(row)) {
        if (incomplete_++ > 0) return;
        const std::string_view cell = table::trim(row.text(gap->column));
        first_gap = fmt::format(
            "line {}, column {}{}", table_.line_of(row.index()), table_.label(gap->column),
            is_none(cell)  ? " (if None is a label, name the column in --categorical)"
            : cell.empty() ? ""
                           : fmt::format(" ({})", table::quote(cell)));
        return;
      }
      ++rows_;
      for (Variable& variable : std::span(variables_).subspan(1))
        note(variable, table::trim(row.text(variable.column)));
    });
    if (incomplete_ == 0) return;
    if (!options_.drop_missing) {
      refuse(
          "{}: {} of {} rows have a missing value, the first at {}. Fill them in, leave the column "
          "out with --exclude, or drop those rows with --drop-missing.",
          table_.source(), incomplete_, incomplete_ + rows_, first_gap);
    }
    notes_.push_back(fmt::format("{} of {} rows were dropped for a missing value, the first at {}.",
                                 incomplete_, incomplete_ + rows_, first_gap));
  }

  // A cell such as 12x, <0.5 or 3% is a number gone wrong, not a label.
  static bool looks_numeric(std::string_view cell) {
    const std::size_t start = cell.find_first_not_of("+-.<>~$ ");
    return (start != cell.npos && table::is_digit(cell[start])) || table::parse_number(cell);
  }

  void note(Variable& variable, std::string_view cell) const {
    const bool is_label = variable.is_named_categorical || !looks_numeric(cell);
    ++(is_label ? variable.texts : variable.numbers);
    if (!is_label || variable.levels.size() > most_levels) return;
    const Level level = level_of(cell);
    variable.levels.emplace(level, 0);
    if (const std::string& first = variable.spellings.emplace(level, cell).first->second;
        first != cell) {
      refuse(
          "{}: column {} has the labels {} and {}, which are one number. Write them alike, or put "
          "a letter before each label.",
          table_.source(), table_.label(variable.column), table::quote(first), table::quote(cell));
    }
  }

  std::vector<std::string> predictor_names() {
    std::vector<std::string> names;
    bool needs_baseline = !options_.no_intercept;
    for (Variable& variable : std::span(variables_).subspan(1)) {
      variable.is_categorical = variable.numbers == 0;
      if (!variable.is_categorical) {
        names.push_back(name_of(table_, variable.column));
        continue;
      }
      add_indicators(variable, std::exchange(needs_baseline, true), names);
    }
    std::set<std::string_view> seen;
    if (!options_.no_intercept) seen.insert("intercept");
    for (const std::string& name : names) {
      if (seen.insert(name).second) continue;
      refuse(
          "{}: two coefficients would be named {}. Rename a column, or leave it out with "
          "--exclude.",
          table_.source(), table::quote(name));
    }
    return names;
  }

  void add_indicators(Variable& variable, bool has_baseline, std::vector<std::string>& names) {
    const std::string name = name_of(table_, variable.column);
    if (variable.levels.size() > most_levels ||
        (rows_ > 3 && std::ssize(variable.levels) == rows_)) {
      refuse("{}: column {} has {}, so it cannot be a category. Leave it out with --exclude.",
             table_.source(), table_.label(variable.column),
             variable.levels.size() > most_levels ? fmt::format("over {} labels", most_levels)
                                                  : "a different label in every row");
    }
    std::vector<std::string> labels;
    for (auto& [level, place] : variable.levels) {
      place = static_cast<int>(labels.size()) - (has_baseline ? 1 : 0);
      labels.push_back(level.second);
      if (place >= 0) names.push_back(name + '=' + level.second);
    }
    table::refuse_lookalikes(labels, table_.source(), name);
    if (has_baseline && !labels.empty() && notes_.size() < 20) {
      notes_.push_back(
          labels.size() > 1
              ? fmt::format("The indicators of {} are relative to {}.", name, labels[0])
              : fmt::format("{} has only one label, and so no indicator.", name));
    }
  }

  static void append(const Variable& variable, Table::Row& row, std::vector<double>& values) {
    if (!variable.is_categorical) {
      const std::string_view cell = table::trim(row.text(variable.column));
      if (const std::optional<double> number = row.finite_number(variable.column))
        return values.push_back(*number);
      row.refuse_cell(
          variable.column,
          table::number_fault(cell) + " If the column holds labels, name it in --categorical.");
    }
    const int place = variable.levels.at(level_of(table::trim(row.text(variable.column))));
    for (int k = 0; k <= variable.levels.rbegin()->second; ++k)
      values.push_back(k == place ? 1 : 0);
  }

  const Table& table_;
  const Options& options_;
  table::RowFilter filter_;
  std::vector<std::string> notes_;
  std::vector<Variable> variables_;
  i64 rows_ = 0;
  i64 incomplete_ = 0;
};

}  // namespace

table::ExpectedNames expected_names(const Options& options) {
  table::ExpectedNames names;
  const std::string list =
      fmt::format("{},{},{},{}", options.response.empty() ? "y" : options.response,
                  options.predictors, options.exclude, options.categorical);
  for (const std::string_view name : table::split_list(list, ",")) {
    if (!name.empty() && !table::parse_number(name)) names.insert(table::header_key(name));
  }
  return names;
}

Dataset read_table(const Table& table, const Options& options, std::span<const std::string> where) {
  return Reader(table, options, where).read();
}

}  // namespace tercet::linear
