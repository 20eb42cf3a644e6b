// Reads a NumPy .npy file of real numbers, some rows at a time.
#pragma once

#include <fstream>
#include <span>
#include <string>

#include "kernels/portable.hpp"

namespace tercet::linear {

// Everything throws InputError.
class NpyFile {
 public:
  explicit NpyFile(std::string path);

  i64 rows() const { return rows_; }
  i64 columns() const { return columns_; }  // 1 for a vector.

  // Fills whole rows, from `first` on.
  void read(i64 first, std::span<double> values);

 private:
  void parse_header(const std::string& header);
  void read_run(i64 first, i64 count, double* values, i64 stride);

  std::string path_;
  std::ifstream stream_;
  i64 start_ = 0;
  i64 rows_ = 0;
  i64 columns_ = 1;
  bool by_columns_ = false;
  bool swapped_ = false;
  int item_bytes_ = 0;
  void (*convert_)(const char* bytes, i64 count, double* values, i64 stride) = nullptr;
  std::string bytes_;
};

}  // namespace tercet::linear
