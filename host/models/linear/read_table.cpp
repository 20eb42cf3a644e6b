#include "host/models/linear/read_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/labels.hpp"
#include "host/io/table/where.hpp"

namespace tercet::linear {
namespace {

using table::Table;

constexpr std::size_t most_levels = 10'000;

struct Variable {
  std::size_t column;
  bool is_named_categorical = false;
  bool is_text = false;         // By its declared type.
  bool is_categorical = false;  // Text makes it so too.
  std::map<Level, int> levels = {};
  std::map<Level, std::string> spellings = {};
  std::size_t numbers = 0;
};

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
  const std::string& name = table.columns()[column].name;
  return name.empty() ? fmt::format("x{}", column + 1) : name;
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
    const std::string& first = table.columns()[0].name;
    const bool has_row_names =
        table.has_header() && response != 0 && (first.empty() || first == "Unnamed: 0");
    if (has_row_names)
      notes.emplace_back(
          "The first column has no name, so it was taken for row names, not a predictor.");
    for (std::size_t column = has_row_names ? 1 : 0; column < table.width(); ++column) {
      if (column != response && column != table.group_column && !table.columns()[column].is_mask)
        columns.push_back(column);
    }
  }
  for (const std::size_t column : listed_columns(table, options.exclude, "--exclude"))
    std::erase(columns, column);
  std::vector<Variable> variables = {{response}};
  for (const std::size_t column : columns)
    variables.push_back({column, false, table.columns()[column].is_text});
  for (const std::size_t column : listed_columns(table, options.categorical, "--categorical")) {
    const auto found =
        std::ranges::find(variables.begin() + 1, variables.end(), column, &Variable::column);
    if (found == variables.end())
      refuse("--categorical names column {}, which is not a predictor.", table.label(column));
    found->is_named_categorical = true;
  }
  return variables;
}

bool is_missing(const Variable& variable, Table::Row& row) {
  if (variable.is_named_categorical || variable.is_text) return row.lacks_label(variable.column);
  return row.is_missing(variable.column);
}

// A cell such as 12x, <0.5 or 3% is a number gone wrong, not a label.
bool looks_numeric(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of("+-.<>~$ ");
  return (start != cell.npos && table::is_digit(cell[start])) || table::parse_number(cell);
}

class Reader {
 public:
  Reader(Table table, const Options& options)
      : table_(std::move(table)),
        options_(options),
        notes_(table_.reading.notes),
        variables_(choose_variables(table_, options, notes_)) {}

  Dataset read() {
    const Table complete = table_.subset(find_complete_rows());
    DatasetBuilder builder(predictor_names(), options_, rows_);
    std::vector<double> values;
    complete.for_each_row([&](Table::Row& row) {
      values.clear();
      for (const Variable& variable : std::span(variables_).subspan(1))
        append(variable, row, values);
      builder.add(values, row.require_number(variables_[0].column));
    });
    Dataset data = std::move(builder).finish();
    data.reading = table_.reading;
    data.reading.roles = {{"response", table_.name_of(variables_[0].column)}};
    return data;
  }

  std::vector<Coding> codings() const {
    std::vector<Coding> all;
    all.reserve(variables_.size());
    for (const Variable& each : variables_) {
      all.push_back({table_.columns()[each.column].name, each.column, each.is_text,
                     each.is_categorical ? each.levels : std::map<Level, int>()});
    }
    return all;
  }

 private:
  // Also learns which columns hold labels.
  std::vector<std::size_t> find_complete_rows() {
    std::vector<std::size_t> complete;
    std::string first_gap;
    table_.for_each_row([&](Table::Row& row) {
      const auto gap = std::ranges::find_if(
          variables_, [&](const Variable& each) { return is_missing(each, row); });
      if (gap == variables_.end()) {
        complete.push_back(row.index());
        for (Variable& variable : std::span(variables_).subspan(1)) note(variable, row);
      } else if (first_gap.empty()) {
        const std::string cell(row.text(gap->column));
        first_gap = fmt::format("{} {}, column {}", table_.unit(), table_.line_of(row.index()),
                                table_.label(gap->column));
        if (row.lacks_label(gap->column) || gap == variables_.begin()) {
          first_gap += cell.empty() ? "" : fmt::format(" ({})", table::quote(cell));
        } else {
          first_gap += fmt::format(" (if {} is a label, name the column in --categorical)", cell);
        }
      }
    });
    rows_ = std::ssize(complete);
    const std::size_t incomplete = table_.row_count() - complete.size();
    if (incomplete > 0 && !table_.options().drop_missing) {
      refuse(
          "{}: {} of {} rows have a missing value, the first at {}. Fill them in, leave the column "
          "out with --exclude, or drop those rows with --drop-missing.",
          table_.source(), incomplete, table_.row_count(), first_gap);
    }
    if (incomplete > 0) {
      notes_.push_back(
          fmt::format("{} of {} rows were dropped for a missing value, the first at {}.",
                      incomplete, table_.row_count(), first_gap));
    }
    return complete;
  }

  void note(Variable& variable, Table::Row& row) const {
    if (variable.numbers > 0) return;
    const std::string_view cell = row.text(variable.column);
    // Text of a declared type is a label, unless it is a fraction that was never converted.
    if (variable.is_text && !variable.is_named_categorical && table::parse_number(cell) &&
        table::joins_numbers(cell, ".,")) {
      row.refuse_cell(variable.column,
                      table::quote(cell) +
                          " is text. Convert the column to numbers, or name it in --categorical.");
    }
    if (!variable.is_named_categorical && !variable.is_text && looks_numeric(cell))
      ++variable.numbers;
    if (variable.numbers > 0 || variable.levels.size() > most_levels) return;
    const Level level = level_of(cell, variable.is_text);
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
    table::refuse_lookalikes(labels, table_.source(), name,
                             variable.is_named_categorical || variable.is_text);
    if (has_baseline && !labels.empty() && notes_.size() < 20) {
      notes_.push_back(
          labels.size() > 1
              ? fmt::format("The indicators of {} are relative to {}.", name, labels[0])
              : fmt::format("{} has only one label, and so no indicator.", name));
    }
  }

  static void append(const Variable& variable, Table::Row& row, std::vector<double>& values) {
    if (!variable.is_categorical) {
      return values.push_back(row.require_number(
          variable.column, " If the column holds labels, name it in --categorical."));
    }
    const int place = variable.levels.at(level_of(row.text(variable.column), variable.is_text));
    for (int k = 0; k <= variable.levels.rbegin()->second; ++k)
      values.push_back(k == place ? 1 : 0);
  }

  Table table_;
  const Options& options_;
  std::vector<std::string>& notes_;
  std::vector<Variable> variables_;
  i64 rows_ = 0;
};

}  // namespace

Level level_of(std::string_view cell, bool is_text) {
  Level level = table::label_order(cell);
  const bool is_padded = cell.size() > 1 && cell[0] == '0' && table::is_digit(cell[1]);
  if (!is_text && !is_padded && std::abs(level.first) < 0x1p53)
    level.second = fmt::format("{}", level.first);
  return level;
}

Dataset read_table(const Table& table, const Options& options, std::span<const std::string> where,
                   std::vector<Coding>* codings) {
  Reader reader(table.subset(table::rows_where(table, where)), options);
  Dataset data = reader.read();
  if (codings != nullptr) *codings = reader.codings();
  return data;
}

}  // namespace tercet::linear
