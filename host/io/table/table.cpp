#include "host/io/table/table.hpp"

#include <charconv>
#include <numeric>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet::table {

Table::Row::Row(const Table& table)
    : table_(table),
      marks_(table.contents_->layout.dialect, table.width()),
      placeholders_(table.width()) {}

bool Table::Row::move_to(std::size_t index) {
  index_ = index;
  if (table_.contents_->typed) return true;
  const Layout& layout = table_.contents_->layout;
  const std::string_view line = layout.rows[table_.rows_[index]].text;
  cells_ = layout.columns[0].end > 0 && split_fixed(line, layout.columns, fixed_cells_)
               ? &fixed_cells_
               : &splitter_.split(line, layout.dialect.delimiter, table_.width());
  return cells_->size() >= table_.width() && filled_size(*cells_) <= table_.width();
}

std::string_view Table::Row::text(std::size_t column) {
  if (cells_ != nullptr) return column < cells_->size() ? (*cells_)[column] : "";
  const Column& typed = (*table_.contents_->typed)[column];
  const std::size_t row = table_.rows_[index_];
  if (!typed.texts.empty()) return trim(typed.texts[row]);
  return formatted_ = std::isnan(typed.numbers[row]) ? "" : fmt::format("{}", typed.numbers[row]);
}

bool Table::Row::is_null(std::size_t column) {
  const Column& declared = table_.columns()[column];
  const Options& options = table_.options();
  if (declared.mask && (text(*declared.mask) == "1" || name_key(text(*declared.mask)) == "true"))
    return true;
  if (declared.null.empty() && options.missing.empty()) return false;
  const std::string_view cell = text(column);
  if (const auto value = parse_number(cell, options.decimal))
    return value == parse_number(declared.null) || options.declares_missing(*value) ||
           cell == declared.null;
  return !cell.empty() && (cell == declared.null ||
                           (cell != "none" && std::ranges::count(options.missing, cell) > 0));
}

std::optional<double> Table::Row::number(std::size_t column) {
  if (is_null(column)) return std::nullopt;
  const std::optional<DecimalMark> mark = table_.options().decimal;
  std::optional<double> value;
  if (const double* number = typed_number(column)) {
    value = *number;
  } else {
    std::string_view cell = text(column);
    value = parse_number(cell, mark);
    if (!value && column + 1 == table_.width())
      value = parse_number(cell = before_comment(cell), mark);
    if (value && !mark) marks_.note(cell, column, table_.line_of(index_));
  }
  return value && std::isfinite(*value) ? value : std::nullopt;
}

double Table::Row::require_number(std::size_t column, std::string_view hint) {
  const auto value = number(column);
  if (!value && is_null(column))
    refuse_cell(column, quote(text(column)) +
                            " is a missing value, as declared. Correct it or remove the row.");
  if (!value) refuse_cell(column, number_fault(text(column)).append(hint));
  placeholders_[column].note(*value, table_.line_of(index_));
  return *value;
}

bool Table::Row::is_missing(std::size_t column) {
  if (is_null(column)) return true;
  if (const double* number = typed_number(column)) return std::isnan(*number);
  return table::is_missing(text(column));
}

const double* Table::Row::typed_number(std::size_t column) const {
  const auto& typed = table_.contents_->typed;
  return typed && !(*typed)[column].numbers.empty()
             ? &(*typed)[column].numbers[table_.rows_[index_]]
             : nullptr;
}

bool Table::Row::lacks_label(std::size_t column) {
  if (is_null(column) || text(column).empty()) return true;
  const Options& options = table_.options();
  const Column& declared = table_.columns()[column];
  if (declared.is_text || std::ranges::count(options.missing, "none") > 0 || !is_missing(column))
    return false;
  // North America, sodium, no treatment and the opposite of + are labels, unless among numbers.
  const std::string key = name_key(text(column));
  const bool may_be_label = key == "na" || key == "none" || text(column) == "-";
  return !may_be_label || (declared.is_numeric && key != "none") ||
         (options.drop_missing && text(column) == "NA");
}

void Table::Row::refuse_cell(std::size_t column, std::string_view fault) const {
  refuse("{}, {} {}, column {}: {}", table_.source(), table_.unit(), table_.line_of(index_),
         table_.label(column), fault);
}

Table::Table(std::string text, const std::string& source, const Wanted& wanted,
             const Options& options) {
  const auto contents = std::make_shared<Contents>(Contents{source, options, std::move(text)});
  const Layout& layout = contents->layout = find_layout(contents->text, source, wanted, options);
  finish(contents, layout.rows.size());
  reading.disabled_rows = layout.disabled.size();
  if (layout.disabled.empty()) return;
  reading.notes.push_back(
      fmt::format("Rows of {} that are disabled as comments: {}, the first at line {}.", source,
                  layout.disabled.size(), layout.disabled[0]));
}

Table::Table(std::shared_ptr<const std::vector<Column>> columns, const std::string& source,
             const Options& options) {
  const auto contents =
      std::make_shared<Contents>(Contents{source, options, {}, std::move(columns)});
  const std::vector<Column>& typed = *contents->typed;
  for (const Column& column : typed)
    contents->layout.columns.push_back({.name = column.name,
                                        .is_text = column.is_text,
                                        .unit = column.unit,
                                        .is_numeric = !column.is_text});
  contents->layout.has_header =
      std::ranges::any_of(typed, [](auto& each) { return !each.name.empty(); });
  finish(contents, typed.empty() ? 0 : std::max(typed[0].numbers.size(), typed[0].texts.size()));
  if (rows_.empty()) refuse("{} has no rows.", source);
}

// Astropy writes the mask of a column y as the column y.mask.
void Table::finish(const std::shared_ptr<Contents>& contents, std::size_t rows) {
  std::vector<Column>& columns = contents->layout.columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    if (!name.ends_with(".mask")) continue;
    const auto masked = std::ranges::find(columns, name.substr(0, name.rfind('.')), &Column::name);
    columns[i].is_mask = masked != columns.end();
    if (columns[i].is_mask) masked->mask = i;
  }
  contents_ = contents;
  rows_.resize(rows);
  std::iota(rows_.begin(), rows_.end(), 0);
}

Table Table::subset(std::span<const std::size_t> rows) const {
  Table part;
  part.group_column = group_column;
  part.reading = reading;
  part.contents_ = contents_;
  for (const std::size_t row : rows) part.rows_.push_back(rows_[row]);
  return part;
}

std::size_t Table::line_of(std::size_t row) const {
  return contents_->typed ? rows_[row] + 1 : contents_->layout.rows[rows_[row]].number;
}

void Table::for_each_row(const std::function<void(Row&)>& visit) const {
  Row row(*this);
  for (std::size_t index = 0; index < rows_.size(); ++index) {
    if (!row.move_to(index)) {
      refuse(
          "{}, line {}: expected {} cells but found {} in {}. {}, or start the line with # if it "
          "is not data.",
          source(), line_of(index), width(), row.cells_->size(),
          quote(trim(contents_->layout.rows[rows_[index]].text)),
          row.cells_->size() < width() ? "Complete the row"
                                       : "Quote cells that contain the separator");
    }
    visit(row);
  }
  row.marks_.require_unambiguous(source());
  for (std::size_t column = 0; column < width(); ++column) {
    if (const std::string fault = row.placeholders_[column].fault(unit(), options());
        !fault.empty())
      refuse("{}, column {}, {}", source(), label(column), fault);
  }
}

std::vector<std::size_t> Table::columns_named(std::string_view name) const {
  std::vector<std::size_t> exact;
  std::vector<std::size_t> similar;
  const std::string key = name_key(name);
  for (std::size_t column = 0; has_header() && column < width(); ++column) {
    const std::string& own = columns()[column].name;
    if (own == name) exact.push_back(column);
    if (name_key(own) == key || header_key(own) == key) similar.push_back(column);
  }
  return exact.empty() ? similar : exact;
}

std::size_t Table::find_column(std::string_view wanted, std::string_view option) const {
  const auto named = columns_named(wanted);
  if (std::ranges::all_of(wanted, is_digit)) {
    std::size_t number = 0;
    std::from_chars(wanted.data(), wanted.data() + wanted.size(), number);
    if (number >= 1 && number <= width()) return number - 1;
    if (named.empty()) {
      refuse("{}: {} has no column {}. Its columns are numbered from 1 to {}.", option, source(),
             quote(wanted), width());
    }
  }
  if (named.empty())
    refuse("{}: {} has no column named {}. {}", option, source(), quote(wanted), list_columns());
  if (named.size() > 1) {
    refuse("{}: {} could mean column {} or {} of {}. Give its number.", option, quote(wanted),
           label(named[0]), label(named[1]), source());
  }
  return named[0];
}

std::string Table::name_of(std::size_t column) const {
  const std::string& name = columns()[column].name;
  return name.empty() ? fmt::format("column {}", column + 1) : name;
}

std::string Table::label(std::size_t column) const {
  const std::string& name = columns()[column].name;
  return name.empty() ? std::to_string(column + 1)
                      : fmt::format("{} ({})", column + 1, quote(name));
}

std::string Table::list_columns() const {
  constexpr std::size_t max_listed = 60;
  Row first(*this);
  first.move_to(0);
  std::string list = has_header() ? "The columns are" : "It has no header, and its columns start";
  for (std::size_t column = 0; column < std::min(width(), max_listed); ++column) {
    list += fmt::format("{} {} {}", column == 0 ? ':' : ',', column + 1,
                        quote(has_header() ? columns()[column].name : first.text(column)));
  }
  return list + (width() > max_listed ? fmt::format(" and {} more.", width() - max_listed) : ".");
}

}  // namespace tercet::table
