#include "host/io/table/where.hpp"

#include <numeric>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet::table {
namespace {

struct Condition {
  std::string name;
  std::string comparison;  // One of < <= > >= == !=.
  std::string value;
  std::optional<double> number;  // The value, unless it is text or was given in quotes.
  std::optional<double> time = {};
  std::size_t column = 0;
  bool is_text = false;
  bool is_spelled_so = false;  // Some cell has exactly the value's text.

  [[nodiscard]] bool tests_equality() const { return is_one_of(comparison[0], "=!"); }
};

std::string_view unquote(std::string_view text) {
  const bool quoted = text.size() >= 2 && is_one_of(text[0], "'\"") && text.back() == text[0];
  return quoted ? text.substr(1, text.size() - 2) : text;
}

Condition parse_condition(std::string_view text) {
  constexpr std::array comparisons{"<", "<=", ">", ">=", "==", "!=", "="};
  const std::size_t start = std::min(text.find_first_of("<>=!"), text.size());
  const std::size_t end = std::min(text.find_first_not_of("<>=!", start), text.size());
  const std::string_view column = unquote(trim(text.substr(0, start)));
  const std::string_view comparison = text.substr(start, end - start);
  const std::string_view value = trim(text.substr(end));
  const std::string_view bare = unquote(value);
  // Refusing operators in the value keeps "a!=x || a!=y" from being read as one long text.
  if (column.empty() || value.empty() || std::ranges::count(comparisons, comparison) == 0 ||
      bare.find_first_of(bare == value ? "<>=&|" : "'\"") != bare.npos) {
    refuse(
        "--where: cannot read {}. Write a column, one of < <= > >= == != and a value, such as "
        "'zHD>0.01', and join conditions with &&.",
        quote(text));
  }
  Condition condition{std::string(column), comparison == "=" ? "==" : std::string(comparison),
                      std::string(bare), parse_number(value)};
  if (condition.number && is_one_of(',', value))
    refuse("--where: write {} with a decimal point and no thousands separators.", quote(value));
  if (condition.number && !std::isfinite(*condition.number)) condition.number.reset();
  if (!condition.number) condition.time = parse_time(bare);
  if (!condition.number && !condition.time && !condition.tests_equality())
    refuse("--where: {} needs a finite number or a date after {}.", quote(text), comparison);
  return condition;
}

std::vector<Condition> parse_conditions(std::span<const std::string> texts) {
  std::vector<Condition> conditions;
  for (const std::string& text : texts) {
    for (const auto part : split_list(text, "&&")) conditions.push_back(parse_condition(part));
  }
  return conditions;
}

bool is_padded(std::string_view number) {
  return number.size() > 1 && number[0] == '0' && is_digit(number[1]);
}

// Returns -1, 0 or 1. Two numbers that are one double may still differ in their later digits.
int compare_digits(std::string_view left, std::string_view right) {
  const int sign = left.starts_with('-') ? -1 : 1;
  for (std::string_view* text : {&left, &right}) {
    text->remove_prefix(std::min(text->find_first_not_of("+-0"), text->size()));
    if (!std::ranges::all_of(*text, is_digit)) return 0;
  }
  const auto order = std::pair(left.size(), left) <=> std::pair(right.size(), right);
  return std::is_eq(order) ? 0 : std::is_lt(order) ? -sign : sign;
}

// Returns nothing if the cell cannot be compared.
std::optional<bool> meets(Table::Row& row, const Condition& condition) {
  const std::string& comparison = condition.comparison;
  const std::optional<double> right = condition.number ? condition.number : condition.time;
  std::optional<double> left = right ? row.number(condition.column) : std::nullopt;
  const std::string_view cell = row.text(condition.column);
  if (!left && condition.time) left = parse_time(cell);
  if (!left || !right) {
    if (!condition.tests_equality() ||
        (cell != condition.value && before_comment(cell) == condition.value))
      return std::nullopt;
    return (cell == condition.value) == (comparison == "==");
  }
  // A column in single precision holds 0.2 as 0.200000003.
  if (*left == static_cast<float>(*right) && *right != std::floor(*right)) left = right;
  const int order = *left == *right  ? compare_digits(cell, condition.value)
                    : *left < *right ? -1
                                     : 1;
  if (!condition.tests_equality())
    return order == 0 ? comparison.ends_with('=') : comparison[0] == (order < 0 ? '<' : '>');
  // 007 is not 7, in a column that tells them apart.
  const bool is_other_label = cell != condition.value &&
                              (is_padded(condition.value) ||
                               (condition.is_spelled_so && (is_padded(cell) || condition.is_text)));
  return (order == 0 && !is_other_label) == (comparison == "==");
}

}  // namespace

void add_names(std::span<const std::string> where, Wanted& wanted) {
  for (const Condition& condition : parse_conditions(where)) wanted.add(condition.name);
}

std::vector<std::size_t> rows_where(const Table& table, std::span<const std::string> where,
                                    bool keeps_faulty) {
  std::vector<Condition> conditions = parse_conditions(where);
  std::vector<std::size_t> kept(conditions.empty() ? table.row_count() : 0);
  std::iota(kept.begin(), kept.end(), 0);
  if (conditions.empty()) return kept;
  Table::Row cursor(table);
  for (Condition& condition : conditions) {
    condition.column = table.find_column(condition.name, "--where");
    const std::string truth = name_key(condition.value);
    if (table.columns()[condition.column].is_numeric && (truth == "true" || truth == "false"))
      condition.number = truth == "true" ? 1 : 0;
    condition.is_text = table.columns()[condition.column].is_text;
    for (std::size_t i = 0;
         condition.tests_equality() && !condition.is_spelled_so && i < table.row_count(); ++i)
      condition.is_spelled_so =
          cursor.move_to(i) && cursor.text(condition.column) == condition.value;
  }
  const auto visit = [&](Table::Row& row) {
    std::optional<std::size_t> faulty;
    for (const Condition& condition : conditions) {
      const std::optional<bool> is_met = meets(row, condition);
      if (is_met == false) return;
      if (!is_met) faulty = condition.column;
    }
    if (faulty && !keeps_faulty) row.require_number(*faulty);
    kept.push_back(row.index());
  };
  if (!keeps_faulty) table.for_each_row(visit);
  for (std::size_t i = 0; keeps_faulty && i < table.row_count(); ++i)
    cursor.move_to(i) ? visit(cursor) : kept.push_back(i);
  if (kept.empty()) {
    refuse("--where keeps none of the {} rows of {}. Loosen the conditions.", table.row_count(),
           table.source());
  }
  return kept;
}

}  // namespace tercet::table
