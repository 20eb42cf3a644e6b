// Splits text into lines and, through libcsv, lines into cells.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/table/options.hpp"

struct csv_parser;

namespace tercet::table {

struct Line {
  std::string_view text;
  std::uint32_t number = 0;  // From 1.
  bool is_comment = false;

  [[nodiscard]] std::string_view without_mark() const;
};

// Leaves out empty lines. Throws InputError if there are no others.
std::vector<Line> split_lines(std::string_view text, std::string_view source,
                              const Options& options);

// Whether it holds no cells, as ",,,", "-----" and a code fence do.
bool is_blank_or_rule(const Line& line);

// This delimiter stands for any run of spaces and tabs.
inline constexpr char whitespace = ' ';

using Cells = std::vector<std::string_view>;

class Splitter {
 public:
  Splitter();

  // At least one cell, trimmed and unquoted, and valid until the next call. A comment after the
  // last of `width` cells stays part of that cell. A width of 0 is unknown.
  Cells& split(std::string_view line, char delimiter, std::size_t width = 0);
  [[nodiscard]] const Cells& cells() const { return cells_; }
  // Whether that line ended inside quotes.
  [[nodiscard]] bool is_open() const { return is_open_; }

 private:
  void drop_comment(std::size_t width);

  std::unique_ptr<csv_parser, void (*)(csv_parser*)> parser_;
  char delimiter_ = whitespace;
  bool is_open_ = false;
  std::string spaced_;  // The line with its tabs as spaces.
  std::string text_;    // Of the cells.
  std::size_t used_ = 0;
  Cells cells_;
};

// The number of cells up to the last that is not empty.
std::size_t filled_size(const auto& cells) {
  std::size_t size = cells.size();
  while (size > 0 && cells[size - 1].empty()) --size;
  return size;
}

}  // namespace tercet::table
