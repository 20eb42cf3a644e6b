// The line of examples/ through the C++ library, for bench/features.py. It reads x, y and y_err
// from standard input, and prints the summary.
#include <iostream>

#include "examples/line.hpp"
#include "tercet/sample.hpp"

int main() {
  std::map<std::string, tercet::DataArray> data;
  for (double x = 0, y = 0, error = 0; std::cin >> x >> y >> error;) {
    data["x"].values.push_back(x);
    data["y"].values.push_back(y);
    data["y_err"].values.push_back(error);
  }
  std::cout << tercet::sample<Line>(std::move(data), {.seed = 1}).summary;
}
