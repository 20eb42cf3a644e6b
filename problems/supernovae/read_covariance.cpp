#include "problems/supernovae/read_covariance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/screens.hpp"

namespace tercet {
namespace {

// As a share of sqrt(C_ii C_jj): one unit in the last place of four printed digits.
constexpr double max_asymmetry = 1e-3;

// Every number in the file. Skipping titles and empty cells is safe, as the count is checked.
std::vector<double> read_values(std::string_view text, std::string_view source, std::size_t n,
                                std::optional<table::DecimalMark> mark) {
  table::Layout layout = {.rows = table::split_lines(text, source, {})};
  table::strip_metadata(layout, source);
  table::Dialect dialect = table::detect_dialect(layout.rows, source);
  char& delimiter = dialect.delimiter;
  // With one value to a line, a comma can only be a decimal mark.
  if (delimiter == '\t' || (delimiter == ',' && n > 2 && layout.rows.size() >= n * n))
    delimiter = table::whitespace;
  std::vector<double> values;
  std::string first_gap;
  table::DecimalMarks marks(dialect, 2);
  table::Splitter splitter;
  for (const table::Line& line : layout.rows) {
    if (line.is_comment || table::is_blank_or_rule(line)) continue;
    const table::Cells& cells = splitter.split(line.text, delimiter);
    if (values.empty() && table::count_values(cells) < (table::filled_size(cells) + 1) / 2)
      continue;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      const std::string_view cell = table::before_comment(cells[column]);
      const auto place = [&] { return fmt::format("line {}, column {}", line.number, column + 1); };
      if (cell.empty() && first_gap.empty()) first_gap = place();
      if (cell.empty()) continue;
      const auto value = table::parse_number(cell, mark);
      if (!value || !std::isfinite(*value))
        refuse(
            "{}, {}: {} is not a finite number. Write each entry like -1234.5 or 1.2e3, without "
            "labels.",
            source, place(), table::quote(cell));
      // The size and the zeros are whole in any notation.
      if (!mark) marks.note(cell, values.empty() || *value == 0 ? 0 : 1, line.number);
      values.push_back(*value);
    }
  }
  marks.require_unambiguous(source);
  if (!first_gap.empty() && values.size() < n * n && values.size() > (n - 1) * (n - 1) + 1)
    refuse("{}, {}: the cell is empty. Give the whole matrix, with its zeros.", source, first_gap);
  return values;
}

// The N x N values, without the N that may precede them.
std::span<const double> square_part(std::span<const double> values, std::string_view source,
                                    std::size_t n) {
  const auto count = static_cast<double>(values.size());
  const double side = std::floor(std::sqrt(count));
  const bool is_square = count == side * side;
  if (!is_square && (count != side * side + 1 || values[0] != side)) {
    refuse(
        "{} holds {} numbers, but {} rows of data need {} x {} = {}, with or without a leading {}. "
        "Give the whole matrix, without labels.",
        source, values.size(), n, n, n, n * n, n);
  }
  if (side != static_cast<double>(n)) {
    refuse(
        "{} is a {} x {} matrix, but the data have {} rows. Give the matrix of the whole data "
        "file, before any selection of rows.",
        source, side, side, n);
  }
  // Otherwise a file that has lost one value would be read shifted by one place.
  if (is_square && n > 1 && values[0] == side && values[1] != values[n] &&
      std::abs(values[1] - values[n]) > max_asymmetry * std::abs(values[1])) {
    refuse("{} starts with its size, {}, but only {} of {} values follow. Give the whole matrix.",
           source, n, n * n - 1, n * n);
  }
  return values.last(n * n);
}

void require_symmetric(std::span<const double> matrix, std::string_view source, std::size_t n) {
  std::vector<double> sd(n);
  for (std::size_t i = 0; i < n; ++i) {
    if (matrix[i * n + i] < 0) {
      refuse("{}: the variance in row {} is {}. A covariance has no negative diagonal.", source,
             i + 1, matrix[i * n + i]);
    }
    sd[i] = std::sqrt(matrix[i * n + i]);
    for (std::size_t j = 0; j < i; ++j) {
      const double lower = matrix[i * n + j];
      const double upper = matrix[j * n + i];
      if (std::abs(lower - upper) <= max_asymmetry * std::max(sd[i] * sd[j], std::abs(lower))) {
        continue;
      }
      refuse(
          "{} is not symmetric: row {}, column {} is {} but row {}, column {} is {}. Give the "
          "whole covariance, not a triangle or a factor.",
          source, j + 1, i + 1, upper, i + 1, j + 1, lower);
    }
  }
}

}  // namespace

std::vector<double> parse_covariance(std::string_view text, std::string_view source,
                                     std::size_t total_rows, std::span<const std::size_t> kept_rows,
                                     std::optional<table::DecimalMark> mark) {
  // The values as they grow, the part that is kept, and its factor. Each takes two bytes of text.
  const double count = std::min(std::pow(total_rows, 2), text.size() / 2.0);
  require_memory(text.size() + 4 * count * sizeof(double), source, table::shorten_table);
  const auto values = read_values(text, source, total_rows, mark);
  const auto matrix = square_part(values, source, total_rows);
  require_symmetric(matrix, source, total_rows);
  std::vector<double> kept;
  kept.reserve(kept_rows.size() * kept_rows.size());
  for (const std::size_t i : kept_rows) {
    for (const std::size_t j : kept_rows) {
      kept.push_back(std::midpoint(matrix[i * total_rows + j], matrix[j * total_rows + i]));
    }
  }
  return kept;
}

}  // namespace tercet
