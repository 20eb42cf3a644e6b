#include "host/table/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"

namespace tercet::table {
namespace {

// In a first column of text, "#3,1,2" is more likely a row with the label #3 than a comment.
void refuse_numbered_labels(std::span<const Line> lines, char delimiter, std::size_t width,
                            std::string_view source) {
  const auto first_row = std::ranges::find(lines, false, &Line::is_comment);
  if (first_row == lines.end()) return;
  Cells cells;
  split_cells(first_row->text, delimiter, cells);
  if (parse_number(cells[0])) return;
  for (const Line& line : lines) {
    if (!line.is_comment || !is_digit(line.text[0])) continue;
    split_cells(line.text, delimiter, cells);
    if (cells.size() != width || !parse_number(cells[0]) || count_numbers(cells) < 2) continue;
    refuse(
        "{}, line {}: '#{}' may be a label or start a comment. Put a label in double quotes, or a "
        "space after a comment's #.",
        source, line.number, cells[0]);
  }
}

}  // namespace

std::optional<double> Table::Row::finite_number(std::size_t column) {
  const auto value = parse_number(cells_[column]);
  if (!value || !std::isfinite(*value)) return std::nullopt;
  marks_.note(cells_[column], table_.line_of(index_));
  return value;
}

double Table::Row::require_number(std::size_t column) {
  const auto value = finite_number(column);
  if (!value) refuse_cell(column, number_fault(cells_[column]));
  return *value;
}

void Table::Row::refuse_cell(std::size_t column, std::string_view fault) const {
  refuse("{}, line {}, column {}: {}", table_.source_, table_.line_of(index_), table_.label(column),
         fault);
}

Table::Table(std::string_view text, std::string_view source, const ExpectedNames& expected)
    : source_(source), rows_(split_lines(text, source)) {
  if (text.starts_with(declared_names)) {
    take_declared_names();
  } else {
    fields_ = strip_metadata(text, rows_, source);
    for (const Field& field : fields_) names_.emplace_back(field.name);
    width_ = fields_.size();
    if (fields_.empty()) find_layout(expected);
  }
  std::erase_if(rows_, [](const Line& line) { return line.is_comment; });
  if (rows_.empty()) refuse("{} has a header but no rows of numbers.", source_);
  refuse_summary_row();
}

void Table::take_declared_names() {
  delimiter_ = ',';
  Cells names;
  split_cells(rows_[0].text.substr(declared_names.size()), delimiter_, names);
  if (names.size() > max_columns)
    refuse("{} has more than the limit of {} columns.", source_, max_columns);
  for (const std::string_view name : names) names_.push_back(undouble_quotes(name));
  width_ = names_.size();
  rows_.erase(rows_.begin());
}

void Table::find_layout(const ExpectedNames& expected) {
  const Dialect dialect = detect_dialect(rows_, source_);
  if (dialect.cells > max_columns) {
    refuse("{} has more than the limit of {} columns.", source_, max_columns);
  }
  Header header = find_header(rows_, dialect, expected, source_);
  delimiter_ = dialect.delimiter;
  names_ = std::move(header.names);
  width_ = has_header() ? names_.size() : dialect.filled;
  rows_.erase(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(header.first_row));
  refuse_numbered_labels(rows_, delimiter_, width_, source_);
}

bool Table::split_row(std::size_t row, Cells& cells) const {
  if (fields_.empty()) {
    split_cells(rows_[row].text, delimiter_, cells);
  } else {
    split_fields(rows_[row].text, fields_, cells);
  }
  return cells.size() >= width_ && filled_size(cells) <= width_;
}

Table Table::group(std::size_t column, std::span<const std::uint32_t> rows) const {
  Table part;
  part.source_ = source_;
  part.delimiter_ = delimiter_;
  part.fields_ = fields_;
  part.width_ = width_;
  part.group_column_ = column;
  part.names_ = names_;
  for (const std::uint32_t row : rows) part.rows_.push_back(rows_[row]);
  return part;
}

// Its label may stand in an unused column, and its sums would then pass for a measurement.
void Table::refuse_summary_row() const {
  constexpr std::array labels{"total", "totals", "total:", "grandtotal", "sum", "mean", "average"};
  Cells cells;
  const auto is_labelled = [&](std::size_t row) {
    split_row(row, cells);
    return std::ranges::count(labels, name_key(cells[0])) > 0;
  };
  if (is_labelled(0) || !is_labelled(rows_.size() - 1)) return;
  refuse("{}, line {}: {} looks like a summary of the rows. Remove the line or start it with #.",
         source_, rows_.back().number, quote(cells[0]));
}

void Table::for_each_row(const std::function<void(Row&)>& visit) const {
  Row row(*this);
  for (const Line& line : rows_) {
    if (!split_row(row.index_, row.cells_)) {
      refuse(
          "{}, line {}: expected {} cells but found {} in {}. {}, or start the line with # if it "
          "is not data.",
          source_, line.number, width_, row.cells_.size(), quote(trim(line.text)),
          row.cells_.size() < width_ ? "Complete the row"
                                     : "Quote cells that contain the separator");
    }
    visit(row);
    ++row.index_;
  }
  row.marks_.require_unambiguous(source_, delimiter_);
}

std::vector<std::size_t> Table::columns_named(std::string_view name) const {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> similar;
  const std::string key = name_key(name);
  for (std::size_t column = 0; column < names_.size(); ++column) {
    const std::string& own = names_[column];
    if (own == name) exact.push_back(column);
    if (name_key(own) == key || header_key(own) == key) similar.push_back(column);
  }
  return exact.empty() ? similar : exact;
}

std::size_t Table::find_column(std::string_view wanted, std::string_view option) const {
  if (std::ranges::all_of(wanted, is_digit)) {
    std::size_t number = 0;
    std::from_chars(wanted.data(), wanted.data() + wanted.size(), number);
    if (number >= 1 && number <= width_) return number - 1;
    refuse("{}: {} has no column {}. Its columns are numbered from 1 to {}.", option, source_,
           quote(wanted), width_);
  }
  const auto columns = columns_named(wanted);
  if (columns.empty()) {
    refuse("{}: {} has no column named {}. {}", option, source_, quote(wanted), list_columns());
  }
  if (columns.size() > 1) {
    refuse("{}: {} could mean column {} or {} of {}. Give its number.", option, quote(wanted),
           label(columns[0]), label(columns[1]), source_);
  }
  return columns[0];
}

std::string Table::label(std::size_t column) const {
  if (!has_header() || names_[column].empty()) return std::to_string(column + 1);
  return fmt::format("{} ({})", column + 1, quote(names_[column]));
}

std::string Table::list_columns() const {
  constexpr std::size_t max_listed = 60;
  Cells first_row;
  split_row(0, first_row);
  first_row.resize(width_);
  std::string list = has_header() ? "The columns are" : "It has no header, and its columns start";
  for (std::size_t column = 0; column < std::min(width_, max_listed); ++column) {
    list += fmt::format("{} {} {}", column == 0 ? ':' : ',', column + 1,
                        quote(has_header() ? names_[column] : first_row[column]));
  }
  return list + (width_ > max_listed ? fmt::format(" and {} more.", width_ - max_listed) : ".");
}

}  // namespace tercet::table
