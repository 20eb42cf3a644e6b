#include "problems/roles.hpp"

#include <fmt/format.h>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/where.hpp"
#include "host/models/open_table.hpp"

namespace tercet::table {
namespace {

bool has_part(std::string_view key, std::string_view part) { return key.find(part) != key.npos; }

bool is_alias(const Role& role, std::string_view key) {
  return std::ranges::any_of(role.aliases, [&](auto& alias) { return name_key(alias) == key; });
}

bool any_cell(const Table& table, std::size_t column, bool (*test)(std::string_view)) {
  Table::Row row(table);
  for (std::size_t i = 0; i < table.row_count(); ++i) {
    if (row.move_to(i) && test(row.text(column))) return true;
  }
  return false;
}

// The roles are the predictor, the observed value, its error, and any others.
class Casting {
 public:
  Casting(const Table& table, std::span<const Role> roles, std::string_view text)
      : columns(roles.size()), table_(table), roles_(roles) {
    auto assignments = parse_assignments(text);
    std::vector<bool> is_assigned(roles.size());
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < roles.size(); ++i) {
      const auto given = assignments.extract(std::string(names.emplace_back(roles[i].name)));
      is_assigned[i] = !given.empty();
      if (given && (roles[i].required || given.mapped() != "none"))
        take(i, table.find_column(given.mapped(), "--columns"));
    }
    if (!assignments.empty()) {
      refuse("--columns: unknown role {}. The roles are: {}.", quote(assignments.begin()->first),
             fmt::join(names, ", "));
    }
    for (std::size_t i = 0; i < roles.size(); ++i) {
      if (!is_assigned[i]) table.has_header() ? cast_by_name(i) : cast_by_place(i);
    }
    if (questions_.empty()) return;
    refuse("{}: {}. {} Choose by name or number, as in --columns {}.", table.source(),
           fmt::join(questions_, "; "), table.list_columns(), fmt::join(examples_, ","));
  }

  std::vector<std::optional<std::size_t>> columns;  // By role.

 private:
  [[nodiscard]] std::string key(std::size_t column) const {
    return header_key(table_.columns()[column].name);
  }

  [[nodiscard]] bool is_free(std::size_t column) const {
    return column != table_.group_column && std::ranges::count(columns, std::optional(column)) == 0;
  }

  void take(std::size_t role, std::size_t column) {
    if (const auto other = std::ranges::find(columns, std::optional(column));
        other != columns.end()) {
      refuse("{}: column {} would be both {} and {}. Give each its own column with --columns.",
             table_.source(), table_.label(column), roles_[other - columns.begin()].name,
             roles_[role].name);
    }
    columns[role] = column;
  }

  void ask(std::size_t role, std::string question, std::size_t example) {
    questions_.push_back(std::move(question));
    if (!roles_[role].required)
      questions_.back() += fmt::format(" (for none, give {}=none)", roles_[role].name);
    examples_.push_back(fmt::format("{}={}", roles_[role].name, example + 1));
  }

  // A spreadsheet may pad a table with empty columns.
  void cast_by_place(std::size_t role) {
    std::vector<std::size_t> filled;
    for (std::size_t i = 0; i < table_.width() && filled.size() < 4; ++i) {
      if (i != table_.group_column && any_cell(table_, i, [](auto cell) { return !cell.empty(); }))
        filled.push_back(i);
    }
    if (filled.size() <= 3 && role < filled.size()) return take(role, filled[role]);
    if (roles_[role].required || (role == 2 && filled.size() > 3))
      ask(role, "cannot tell which column is " + roles_[role].name, role);
  }

  // Such as magerr, when flux is the observed value and there is a column mag.
  [[nodiscard]] bool is_error_of_another(std::size_t column) const {
    if (!columns[1] || has_part(key(column), key(*columns[1]))) return false;
    for (std::size_t other = 0; other < table_.width(); ++other) {
      if (other != columns[1] && is_alias(roles_[1], key(other)) &&
          has_part(key(column), key(other)))
        return true;
    }
    return false;
  }

  [[nodiscard]] bool may_be_error(std::size_t column) const {
    const std::string own = key(column);
    const std::array parts{"err",   "sig", "unc",    "std",    "sd", "dev",
                           "noise", "var", "weight", "\u00B1", "+/", "\u03C3"};
    return table_.columns()[column].is_numeric && is_free(column) && !is_error_of_another(column) &&
           (std::ranges::any_of(parts, [&](const char* part) { return has_part(own, part); }) ||
            own == "e" || (columns[1] && has_part(own, key(*columns[1]))));
  }

  // Whether a column with one of these words in its name holds anything but zeros.
  [[nodiscard]] bool has_values(const std::vector<std::string>& words) const {
    for (std::size_t column = 0; column < table_.width(); ++column) {
      const auto is_named = [&](const std::string& word) {
        return word.size() > 1 ? has_part(key(column), word) : key(column) == word;
      };
      if (std::ranges::any_of(words, is_named) &&
          any_cell(table_, column, [](auto cell) { return parse_number(cell).value_or(0) != 0; }))
        return true;
    }
    return false;
  }

  void cast_by_name(std::size_t index) {
    const Role& role = roles_[index];
    std::vector<std::size_t> found = table_.columns_named(role.name);
    std::erase_if(found, [&](std::size_t column) { return !is_free(column); });
    std::string question = "there is no column for " + role.name;
    for (std::size_t column = 0, named = found.size(); named == 0 && column < table_.width();
         ++column) {
      if (!is_free(column) || !is_alias(role, key(column)) ||
          (index == 2 && is_error_of_another(column)))
        continue;
      if (key(column) == role.raw.alias && has_values(role.raw.corrections)) {
        question += fmt::format(", since {} {}", quote(table_.name_of(column)), role.raw.reason);
      } else {
        found.push_back(column);
      }
    }
    if (found.size() == 1) return take(index, found[0]);
    if (found.size() > 1) {
      return ask(index,
                 fmt::format("{} could be column {} or {}", role.name, table_.label(found[0]),
                             table_.label(found[1])),
                 found[0]);
    }
    if (role.required) return ask(index, question, index);
    for (std::size_t column = 0; index == 2 && column < table_.width(); ++column) {
      if (may_be_error(column))
        return ask(index, fmt::format("{} could be column {}", role.name, table_.label(column)),
                   column);
    }
  }

  const Table& table_;
  std::span<const Role> roles_;
  std::vector<std::string> questions_;
  std::vector<std::string> examples_;
};

double read_value(Table::Row& row, std::size_t column, const Role& role, bool holds_dates) {
  if (holds_dates && !row.is_missing(column)) {
    if (const auto time = parse_time(row.text(column))) return *time;
    row.refuse_cell(column,
                    quote(row.text(column)) +
                        " is not a time like the first, such as 2024-01-20T17:10:39. Correct it.");
  }
  const double value = row.require_number(
      column, role.range == ValueRange::time ? " Write a date like 2024-01-20T17:10:39." : "");
  if (role.range == ValueRange::positive && value <= 0) {
    row.refuse_cell(column, fmt::format("{} must be positive, but is {}. Correct it or, if it "
                                        "stands for no value, give --missing {}.",
                                        role.name, quote(row.text(column)), value));
  }
  return value;
}

// Dates alone would silently lose the hours.
void refuse_separate_clock(const Table& table, Table::Row& row, std::size_t dates) {
  const std::string date(row.text(dates));
  for (std::size_t column = 0; column < table.width(); ++column) {
    if (parse_time(fmt::format("{}T{}", date, row.text(column))))
      row.refuse_cell(
          column,
          "the times of day are apart from their dates. Join them, as in 2024-01-20T17:10:39.");
  }
}

// As declared, or in brackets after the name.
std::string unit_of(const Column& column) {
  const std::size_t open = column.name.find_first_of("([");
  if (!column.unit.empty() || open == column.name.npos) return column.unit;
  return column.name.substr(open + 1, column.name.size() - open - 2);
}

// Such as mag and mmag, or km/s and m/s.
void refuse_other_unit(const Table& table, std::size_t value, std::size_t error) {
  const std::string first = unit_of(table.columns()[value]);
  const std::string second = unit_of(table.columns()[error]);
  const auto bases = [](const std::string& unit) {
    std::vector<std::string> found = {unit};
    for (const std::string_view prefix :
         {"G", "M", "k", "c", "m", "u", "\u00B5", "\u03BC", "n", "p"}) {
      if (unit.starts_with(prefix) && unit != prefix) found.push_back(unit.substr(prefix.size()));
    }
    return found;
  };
  const std::vector<std::string> own = bases(first);
  if (name_key(first) == name_key(second) ||
      std::ranges::find_first_of(own, bases(second)) == own.end())
    return;
  refuse("{}: column {} is in {}, and its errors are in {}. Convert one of them.", table.source(),
         table.label(value), quote(first), quote(second));
}

}  // namespace

Selection select_columns(const Table& table, std::span<const Role> roles,
                         std::string_view assignments, std::span<const std::string> where) {
  const auto columns = Casting(table, roles, assignments).columns;
  if (roles.size() > 2 && columns[2]) refuse_other_unit(table, *columns[1], *columns[2]);
  const std::vector<std::size_t> rows = rows_where(table, where);
  Selection selection = {{}, {}, table.reading};
  std::vector<std::vector<double>> values(roles.size());
  bool holds_dates = false;
  table.subset(rows).for_each_row([&](Table::Row& row) {
    const auto is_missing = [&](auto column) { return column && row.is_missing(*column); };
    if (table.options().drop_missing && std::ranges::any_of(columns, is_missing)) return;
    if (values[0].empty() && roles[0].range == ValueRange::time &&
        parse_time(row.text(*columns[0]))) {
      holds_dates = true;
      refuse_separate_clock(table, row, *columns[0]);
      selection.reading.notes.emplace_back("Dates were read as Modified Julian Dates, in days.");
    }
    selection.kept_rows.push_back(rows[row.index()]);
    for (std::size_t i = 0; i < roles.size(); ++i) {
      if (columns[i])
        values[i].push_back(read_value(row, *columns[i], roles[i], i == 0 && holds_dates));
    }
  });
  if (selection.kept_rows.empty()) refuse("every row of {} has a missing value.", table.source());
  if (const std::size_t dropped = rows.size() - selection.kept_rows.size(); dropped > 0)
    selection.reading.notes.push_back(
        fmt::format("{} of {} rows were dropped for a missing value.", dropped, rows.size()));
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (!columns[i]) continue;
    selection.columns[roles[i].name] = std::move(values[i]);
    selection.reading.roles.emplace_back(roles[i].name, table.name_of(*columns[i]));
  }
  return selection;
}

}  // namespace tercet::table
