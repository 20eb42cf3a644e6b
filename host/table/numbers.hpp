// Turns cells into numbers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace tercet::table {

// Correctly rounded. Also takes a decimal comma, a leading +, a Unicode minus and a Fortran D
// exponent. A number outside the range of double gives NaN.
std::optional<double> parse_number(std::string_view cell);

// What is wrong with a cell that is not a finite number, and the remedy.
std::string number_fault(std::string_view cell);

// Watches the numbers of one file, since "1,234" alone could be a fraction or a thousand.
class DecimalMarks {
 public:
  void note(std::string_view number, std::size_t line);

  // Throws InputError unless the numbers noted agree on one decimal mark.
  void require_unambiguous(std::string_view source, char delimiter) const;

 private:
  struct Example {
    std::string_view number;
    std::size_t line = 0;
  };
  std::optional<Example> point_, comma_;
  bool comma_is_decimal_ = false;
};

}  // namespace tercet::table
