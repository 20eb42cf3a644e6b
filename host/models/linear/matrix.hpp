// Dense matrices by columns, and the algebra that linear models need. Only matrix.cpp includes
// Eigen.
#pragma once

#include <concepts>
#include <memory>
#include <span>
#include <vector>

#include "kernels/portable.hpp"

namespace tercet::linear {

template <class T>
struct BlockOf {
  T* values;
  i64 rows;
  i64 columns;
  i64 stride;

  T& operator()(i64 i, i64 j) const { return values[j * stride + i]; }
  std::span<T> column(i64 j) const { return {values + j * stride, static_cast<std::size_t>(rows)}; }
  BlockOf columns_from(i64 first, i64 count) const {
    return {values + first * stride, rows, count, stride};
  }
  BlockOf rows_from(i64 first, i64 count) const { return {values + first, count, columns, stride}; }

  template <std::same_as<const double> Const>
  operator BlockOf<Const>() const {
    return {values, rows, columns, stride};
  }
};

using Block = BlockOf<double>;
using ConstBlock = BlockOf<const double>;

// It starts as zeros.
class Matrix {
 public:
  Matrix() = default;
  Matrix(i64 rows, i64 columns) : rows_(rows), columns_(columns), values_(rows * columns) {}
  explicit Matrix(ConstBlock from);

  i64 rows() const { return rows_; }
  i64 columns() const { return columns_; }
  Block all() { return {values_.data(), rows_, columns_, rows_}; }
  ConstBlock all() const { return {values_.data(), rows_, columns_, rows_}; }
  double& operator()(i64 i, i64 j) { return all()(i, j); }
  double operator()(i64 i, i64 j) const { return all()(i, j); }
  std::span<double> column(i64 j) { return all().column(j); }
  std::span<const double> column(i64 j) const { return all().column(j); }
  const std::vector<double>& values() const { return values_; }

  void keep_columns(i64 count) { values_.resize(rows_ * (columns_ = count)); }

 private:
  i64 rows_ = 0;
  i64 columns_ = 0;
  std::vector<double> values_;
};

double dot(std::span<const double> a, std::span<const double> b);
inline double squared_norm(std::span<const double> a) { return dot(a, a); }
void add_multiple(double multiple, std::span<const double> from, std::span<double> to);
void copy(ConstBlock from, Block to);

// product = a b, or a' b.
void multiply(ConstBlock a, ConstBlock b, Block product);
void multiply_transposed(ConstBlock a, ConstBlock b, Block product);

// The lower triangle of x diag(roots)^2 x'.
void weighted_gram(ConstBlock x, std::span<const double> roots, Block gram);

// Householder reflections leave an upper triangle with the same Gram matrix, and zeros below.
void triangularize(Block block);

Matrix inverse_of_upper(ConstBlock triangle);

// A symmetric matrix as Q T Q', with T tridiagonal.
class Tridiagonal {
 public:
  explicit Tridiagonal(ConstBlock lower);
  ~Tridiagonal();
  Tridiagonal(const Tridiagonal&) = delete;
  Tridiagonal& operator=(const Tridiagonal&) = delete;

  void rotate_in(Block vectors) const;   // Multiplies by Q'.
  void rotate_out(Block vectors) const;  // Multiplies by Q.

  std::vector<double> diagonal;
  std::vector<double> below;  // Element i joins rows i - 1 and i. The first is 0.

 private:
  struct Factors;
  std::unique_ptr<Factors> factors_;
};

}  // namespace tercet::linear
