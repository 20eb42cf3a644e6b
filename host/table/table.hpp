// The table parser that the readers share.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "host/table/formats.hpp"
#include "host/table/header.hpp"
#include "host/table/numbers.hpp"

namespace tercet::table {

// Starts the header of a CSV that a program wrote. Its layout is not guessed, so names may be
// numbers.
inline constexpr std::string_view declared_names = "%NAMES ";

// A view of text that must outlive it. Rows are split as they are visited, so that unused columns
// cost no memory. Everything that finds a fault throws InputError.
class Table {
 public:
  // The row being visited.
  class Row {
   public:
    [[nodiscard]] std::size_t index() const { return index_; }
    [[nodiscard]] std::string_view text(std::size_t column) const { return cells_[column]; }
    std::optional<double> finite_number(std::size_t column);
    double require_number(std::size_t column);
    [[noreturn]] void refuse_cell(std::size_t column, std::string_view fault) const;

   private:
    friend Table;
    explicit Row(const Table& table) : table_(table) {}

    const Table& table_;
    std::size_t index_ = 0;
    Cells cells_;
    DecimalMarks marks_;
  };

  Table(std::string_view text, std::string_view source, const ExpectedNames& expected);

  void for_each_row(const std::function<void(Row&)>& visit) const;

  // False if the row has too few cells or too many. It has at least one.
  bool split_row(std::size_t row, Cells& cells) const;

  // Only these rows, which share a label in `column`, under their own line numbers.
  [[nodiscard]] Table group(std::size_t column, std::span<const std::uint32_t> rows) const;
  [[nodiscard]] std::optional<std::size_t> group_column() const { return group_column_; }

  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool has_header() const { return !names_.empty(); }
  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t row_count() const { return rows_.size(); }
  [[nodiscard]] std::size_t line_of(std::size_t row) const { return rows_[row].number; }

  // The columns with this exact name or, if none, with it apart from case and decoration.
  [[nodiscard]] std::vector<std::size_t> columns_named(std::string_view name) const;

  // The column that the user means by a name or a number from 1 in `option`.
  [[nodiscard]] std::size_t find_column(std::string_view wanted, std::string_view option) const;

  // For messages: "2 ('mu')", and a sentence that lists the columns.
  [[nodiscard]] std::string label(std::size_t column) const;
  [[nodiscard]] std::string list_columns() const;

 private:
  Table() = default;
  void take_declared_names();
  void find_layout(const ExpectedNames& expected);
  void refuse_summary_row() const;

  std::string source_;
  char delimiter_ = whitespace;
  std::vector<Field> fields_;  // In place of a delimiter.
  std::size_t width_ = 0;
  std::optional<std::size_t> group_column_;
  std::vector<std::string> names_;
  std::vector<Line> rows_;
};

}  // namespace tercet::table
