// A median with its 16 and 84% points, as a paper quotes them.
#pragma once

#include <string>
#include <vector>

namespace tercet {

struct CentralInterval {
  double median;
  double below;  // The distances to the two points.
  double above;
  bool is_whole = false;  // Every draw is a whole number.
};

// NaN if a draw is.
CentralInterval central_interval(std::vector<double> draws);

// In LaTeX's mathematical mode. The smaller error has two digits, and the others end where it does.
std::string quoted_interval(const CentralInterval& interval);

}  // namespace tercet
