// Watch the numbers that are read, for those that may not mean what they seem to.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "host/io/table/layout.hpp"

namespace tercet::table {

// Finds, in one column, a value such as -999 that lies apart from all the others.
class Placeholders {
 public:
  void note(double value, std::size_t place) {
    ++count_;
    if (value < low_ || value > high_) note_extreme(value, place);
  }

  // Empty if there is none. `unit` is what the places count, such as "line".
  [[nodiscard]] std::string fault(std::string_view unit, const Options& options) const;

 private:
  void note_extreme(double value, std::size_t place);

  std::size_t count_ = 0;
  double low_ = HUGE_VAL;  // Of the values that do not look like one.
  double high_ = -HUGE_VAL;
  std::vector<std::pair<double, std::size_t>> suspects_;
};

// 1,234 and 1.234 could each be a fraction or a thousand.
class DecimalMarks {
 public:
  DecimalMarks(const Dialect& dialect, std::size_t columns)
      : delimiter_(dialect.delimiter), decimal_marks_(dialect.decimal_marks), columns_(columns) {}
  void note(std::string_view number, std::size_t column, std::size_t line);

  // Throws InputError unless the numbers have one meaning.
  void require_unambiguous(std::string_view source) const;

 private:
  struct Example {
    std::string number;
    std::size_t line = 0;
  };
  struct Seen {
    Example first;  // With a mark.
    bool is_decimal = false;
    std::size_t whole_digits = 0;  // Of the longest number without one.
  };
  char delimiter_;
  std::string decimal_marks_;  // Those that some number shows beyond doubt.
  Example marks_[2];           // Point and comma.
  std::vector<Seen> columns_;
};

}  // namespace tercet::table
