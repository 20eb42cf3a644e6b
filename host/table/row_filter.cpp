#include "host/table/row_filter.hpp"

#include <algorithm>
#include <cmath>

#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"

namespace tercet::table {
namespace {

std::string_view unquote(std::string_view text) {
  const bool quoted = text.size() >= 2 && is_one_of(text[0], "'\"") && text.back() == text[0];
  return quoted ? text.substr(1, text.size() - 2) : text;
}

bool tests_equality(std::string_view comparison) { return is_one_of(comparison[0], "=!"); }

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
  if (condition.number && is_one_of(',', value)) {
    refuse("--where: write {} with a decimal point and no thousands separators.", quote(value));
  }
  if (condition.number && !std::isfinite(*condition.number)) condition.number.reset();
  if (!condition.number && !tests_equality(comparison)) {
    refuse("--where: {} needs a finite number after {}.", quote(text), comparison);
  }
  return condition;
}

bool compare(double left, std::string_view comparison, double right) {
  if (left == right) return comparison != "!=" && comparison.ends_with('=');
  return comparison == "!=" || comparison[0] == (left < right ? '<' : '>');
}

}  // namespace

std::vector<Condition> parse_conditions(std::span<const std::string> texts) {
  std::vector<Condition> conditions;
  for (const std::string& text : texts) {
    for (const auto part : split_list(text, "&&")) conditions.push_back(parse_condition(part));
  }
  return conditions;
}

RowFilter::RowFilter(const Table& table, std::vector<Condition> conditions)
    : conditions_(std::move(conditions)) {
  for (const Condition& condition : conditions_) {
    columns_.push_back(table.find_column(condition.column, "--where"));
  }
}

bool RowFilter::keeps(Table::Row& row) const {
  std::optional<std::size_t> unreadable;
  for (std::size_t i = 0; i < conditions_.size(); ++i) {
    const Condition& condition = conditions_[i];
    const std::size_t column = columns_[i];
    if (const auto cell = condition.number ? row.finite_number(column) : std::nullopt) {
      if (!compare(*cell, condition.comparison, *condition.number)) return false;
    } else if (tests_equality(condition.comparison)) {
      if ((row.text(column) == condition.value) != (condition.comparison == "==")) return false;
    } else {
      unreadable = column;
    }
  }
  if (unreadable) row.refuse_cell(*unreadable, number_fault(row.text(*unreadable)));
  return true;
}

}  // namespace tercet::table
