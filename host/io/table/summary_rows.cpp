#include "host/io/table/summary_rows.hpp"

#include <map>
#include <numeric>
#include <random>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet::table {
namespace {

constexpr std::size_t columns_examined = 16;
constexpr std::size_t footer_rows = 6;
// Of a longer table only a sample is read. That shows a sum, and one row of means does no harm
// there.
constexpr std::size_t rows_examined = 10'000;

constexpr double chance_of_sum = 1e-3;

struct Sums {
  double count = 0;
  double skipped = 0;  // Rows that the sample leaves out.
  double origin = 0;   // The first value, so that the squares keep their digits.
  double sum = 0;
  double squares = 0;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;

  void add(double value) {
    if (count++ == 0) origin = value;
    sum += value - origin;
    squares += (value - origin) * (value - origin);
    low = std::min(low, value);
    high = std::max(high, value);
  }
};

// The chance that a measurement lies as near as `value` to the sum or the mean of the others, given
// its last digit. Empty if it is not near.
std::optional<double> chance_of_match(double value, const Sums& others, bool is_sum) {
  double digit = 1;
  while (digit > 1e-9 * std::abs(value) && std::abs(std::remainder(value, digit)) > 1e-4 * digit)
    digit /= 10;
  const double n = others.count;
  const double mean = others.origin + others.sum / n;
  const double sd = std::sqrt(std::max(0.0, others.squares / n - std::pow(others.sum / n, 2)));
  // A spreadsheet sums values that it shows rounded.
  double window = digit * (is_sum && digit < 1 ? 0.5 + std::sqrt(n) : 0.6);
  const double total = n + others.skipped;
  if (is_sum && total > n) window += 5 * total * sd / std::sqrt(n);
  if (!(std::abs(value - (is_sum ? total * mean : mean)) <= window)) return std::nullopt;
  if (is_sum && std::abs(value) > 2 * std::max(-others.low, others.high)) return chance_of_sum;
  // The centre points of a designed experiment lie at the means.
  return value == 0 || value == std::midpoint(others.low, others.high)
             ? 1
             : std::min(1.0, 2 * window / sd);
}

// Whether the values are sums or means of the other rows. A first column may be an index, and
// beside a sum there may be other figures.
bool sums_up(std::span<const std::optional<double>> values, std::span<const Sums> others) {
  double chance = 1;
  int matches = 0;
  int misses = 0;
  bool has_sum = false;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i] || others[i].count < 4) continue;
    const auto sum = chance_of_match(*values[i], others[i], true);
    const auto match = sum ? sum : chance_of_match(*values[i], others[i], false);
    has_sum = has_sum || sum == chance_of_sum;
    chance *= match.value_or(1);
    match ? ++matches : misses += i > 0 || values.size() < 3 ? 1 : 0;
  }
  if (has_sum && misses == 0 && others.back().count >= 8) return true;
  return matches > 1 && chance < 1e-5 && misses < (has_sum ? matches : 1);
}

// Among repeated labels, one such as "SD", or "north Ergebnis" after "north", is out of place.
bool is_odd_label(std::string_view label, const std::string& previous, bool is_outer) {
  constexpr std::array words{"min", "max", "minimum", "maximum", "sd",      "se",
                             "sem", "n",   "count",   "all",     "variance"};
  return (is_outer && std::ranges::count(words, name_key(label)) > 0) ||
         (!previous.empty() &&
          (label.starts_with(previous + ' ') || label.ends_with(' ' + previous)));
}

// The first row that has a summary's label or values, and the reason.
std::optional<std::pair<std::size_t, std::string>> find_summary(const Table& table) {
  const std::size_t width = std::min(table.width(), columns_examined);
  const std::size_t rows = table.row_count();
  const std::size_t stride = 1 + rows / rows_examined;
  std::vector<Sums> above(width);
  std::vector<Sums> after_first(width);
  std::vector<std::optional<double>> values(width);
  std::vector<std::optional<double>> first(width);
  std::map<std::string, std::vector<std::size_t>> labelled;
  std::map<std::string, std::size_t> counts;
  std::vector<std::string> previous(width);
  std::vector<bool> repeats(width);
  std::optional<std::pair<std::size_t, std::string>> found;
  std::minstd_rand sampler;  // A fixed step could fall in with a pattern of the rows.
  Table::Row row(table);
  for (std::size_t index = 0; index < rows; ++index) {
    const bool is_outer = index == 0 || index + footer_rows >= rows;
    if (!is_outer && sampler() % stride != 0) {
      for (std::size_t i = 0; i < width; ++i) after_first[i].skipped = ++above[i].skipped;
      continue;
    }
    if (!row.move_to(index)) continue;
    for (std::size_t i = 0; i < width; ++i) {
      values[i] = row.number(i);
      const std::string_view label = values[i] || !(is_outer || stride == 1) ? "" : row.text(i);
      if (label.empty()) continue;
      if (is_summary_label(label) || (repeats[i] && is_odd_label(label, previous[i], is_outer)))
        labelled[std::string(label)].push_back(index);
      repeats[i] = ++counts[previous[i] = label] > 1 || repeats[i];
    }
    if (!found && is_outer && sums_up(values, above))
      found = {index, "its values are the sums or means of the rows above"};
    if (index == 0) first = values;
    for (std::size_t i = 0; i < width; ++i) {
      if (values[i]) above[i].add(*values[i]);
      if (values[i] && index > 0) after_first[i].add(*values[i]);
    }
  }
  if (sums_up(first, after_first))
    found = {0, "its values are the sums or means of the rows below"};
  // A label in many rows, such as the method "mean", is a category.
  for (const auto& [label, places] : labelled) {
    const bool is_category =
        counts[label] > places.size() ||
        (places.size() > 1 && (4 * places.size() > rows || places.back() + 1 < rows));
    if (rows > 1 && (!is_category || name_key(label) == "subtotal") &&
        (!found || places[0] < found->first))
      found = {places[0], "it is labelled " + quote(label)};
  }
  return found;
}

}  // namespace

Table without_summary_rows(const Table& table) {
  const std::string& list = table.options().summary_rows;
  if (list == "none") return table;
  std::vector<std::pair<double, double>> ranges;
  for (const std::string_view item : list.empty() ? Cells() : split_list(list, ",")) {
    const auto ends = split_list(item, "-");
    ranges.emplace_back(parse_number(ends[0]).value_or(NAN),
                        parse_number(ends.back()).value_or(NAN));
    if (ends.size() > 2 || !(ranges.back().first <= ranges.back().second))
      refuse("--summary-rows: cannot read {}. Give {}s such as 62-64,70, or none.", quote(item),
             table.unit());
  }
  std::vector<std::size_t> kept;
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto line = static_cast<double>(table.line_of(row));
    if (std::ranges::none_of(
            ranges, [&](auto range) { return line >= range.first && line <= range.second; }))
      kept.push_back(row);
  }
  const std::size_t left_out = table.row_count() - kept.size();
  if (kept.empty() || (left_out == 0 && !list.empty()))
    refuse("--summary-rows {} names {} of the rows of {}.", list, kept.empty() ? "all" : "none",
           table.source());
  Table data = table.subset(kept);
  if (left_out > 0)
    data.reading.notes.push_back(fmt::format("Summary rows left out: {}.", left_out));
  if (const auto found = find_summary(data)) {
    const auto& [row, reason] = *found;
    const std::size_t line = data.line_of(row);
    const bool starts_footer = row + footer_rows >= kept.size() && row + 1 < kept.size() && row > 0;
    refuse(
        "{0}, {1} {2} looks like a summary, since {3}. Leave out such {1}s with --summary-rows "
        "{2}{4}, or keep all with --summary-rows none.",
        data.source(), data.unit(), line, reason,
        starts_footer ? fmt::format("-{}", data.line_of(kept.size() - 1)) : "");
  }
  return data;
}

}  // namespace tercet::table
