// A table from text or from typed columns, as all readers of users' data see it.
#pragma once

#include <functional>

#include "host/io/table/screens.hpp"

namespace tercet::table {

// How a table was understood, for the summary.
struct Reading {
  std::vector<std::pair<std::string, std::string>> roles = {};  // With each one's column.
  std::size_t disabled_rows = 0;
  std::vector<std::string> notes = {};
};

// Rows of text are split as they are visited, so that unused columns cost no memory. Copies share
// their contents. Everything that finds a fault throws InputError.
class Table {
 public:
  // A cursor, which screens the numbers that are read through it.
  class Row {
   public:
    explicit Row(const Table& table);
    // False if that row has too few cells or too many.
    bool move_to(std::size_t index);

    [[nodiscard]] std::size_t index() const { return index_; }
    // Valid until the next call. Empty past the end of a short row.
    std::string_view text(std::size_t column);
    // Empty for what is missing, not finite, or no number.
    std::optional<double> number(std::size_t column);
    double require_number(std::size_t column, std::string_view hint = "");
    bool is_missing(std::size_t column);
    // The same where the column is declared to hold labels, so that "NA" or "-" may be one.
    bool lacks_label(std::size_t column);
    // What the file, or the user, declares to be missing.
    bool is_null(std::size_t column);
    [[noreturn]] void refuse_cell(std::size_t column, std::string_view fault) const;

   private:
    friend Table;
    [[nodiscard]] const double* typed_number(std::size_t column) const;

    const Table& table_;
    std::size_t index_ = 0;
    Splitter splitter_;
    Cells fixed_cells_;
    const Cells* cells_ = nullptr;  // Not for typed columns.
    std::string formatted_;
    DecimalMarks marks_;
    std::vector<Placeholders> placeholders_;
  };

  Table(std::string text, const std::string& source, const Wanted& wanted,
        const Options& options = {});
  Table(std::shared_ptr<const std::vector<Column>> columns, const std::string& source,
        const Options& options);

  void for_each_row(const std::function<void(Row&)>& visit) const;

  // Returns a table of these rows, which keep their own line numbers.
  [[nodiscard]] Table subset(std::span<const std::size_t> rows) const;

  [[nodiscard]] const std::string& source() const { return contents_->source; }
  [[nodiscard]] const Options& options() const { return contents_->options; }
  [[nodiscard]] const std::vector<Column>& columns() const { return contents_->layout.columns; }
  [[nodiscard]] bool has_header() const { return contents_->layout.has_header; }
  [[nodiscard]] std::size_t width() const { return columns().size(); }
  [[nodiscard]] std::size_t row_count() const { return rows_.size(); }
  // Its line in a file, or its number from 1 in memory; and the word for that.
  [[nodiscard]] std::size_t line_of(std::size_t row) const;
  [[nodiscard]] std::string_view unit() const { return contents_->typed ? "row" : "line"; }

  // The columns with this exact name or, if none, with it apart from case and decoration.
  [[nodiscard]] std::vector<std::size_t> columns_named(std::string_view name) const;
  // The column that the user means by a name or a number from 1 in `option`.
  [[nodiscard]] std::size_t find_column(std::string_view wanted, std::string_view option) const;

  // Messages name a column as "mu" or "column 2", or as "2 ('mu')", or list them all in a sentence.
  [[nodiscard]] std::string name_of(std::size_t column) const;
  [[nodiscard]] std::string label(std::size_t column) const;
  [[nodiscard]] std::string list_columns() const;

  std::optional<std::size_t> group_column;  // If these rows are one data set of many.
  Reading reading;

 private:
  struct Contents {
    std::string source;
    Options options;
    std::string text = {};
    std::shared_ptr<const std::vector<Column>> typed = {};
    Layout layout = {};
  };

  Table() = default;
  void finish(const std::shared_ptr<Contents>& contents, std::size_t rows);

  std::shared_ptr<const Contents> contents_;
  std::vector<std::uint32_t> rows_;  // Of the contents.
};

}  // namespace tercet::table
