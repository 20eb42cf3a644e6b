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
  DecimalMarks(const Dialect& dialect, std::size_t columns);
  void note(std::string_view number, std::size_t column, std::size_t line);

  // Throws InputError unless the numbers have one meaning.
  void require_unambiguous(std::string_view source) const;

 private:
  struct Mark {
    std::string example;
    std::size_t line = 0;
    bool is_decimal = false;
    bool is_beside_whole = false;  // In a column that also has numbers without a mark.
  };
  char delimiter_;
  Mark marks_[2];            // Point and comma.
  std::vector<char> kinds_;  // Of each column, a bit for each mark and one for none.
};

}  // namespace tercet::table
