#include "host/models/linear/gram_axes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "host/base/watch.hpp"

namespace tercet::linear {
namespace {

constexpr i64 fewest_gram_columns = 200;
constexpr double least_eigenvalue_ratio = 1e-8;  // So at most four digits are lost.
constexpr i64 columns_per_task = 128;
constexpr i64 strip_rows = 32;  // So many rows of the eigenvectors stay in the cache.
constexpr std::size_t rotations_per_batch = 1 << 16;

// A plane rotation of one column with the next.
struct Givens {
  i64 column;
  double cosine;
  double sine;
};

// Implicit QL steps with Wilkinson's shift, as in EISPACK's imtql2. Returns the eigenvalues.
std::vector<double> diagonalize(const Tridiagonal& matrix,
                                const std::function<void(Givens)>& rotated) {
  constexpr int most_steps = 50;
  std::vector<double> d = matrix.diagonal;
  std::vector<double> e(matrix.below.begin() + 1, matrix.below.end());
  e.push_back(0);
  const auto is_split = [&](i64 i) {
    return std::abs(e[i]) <=
           std::numeric_limits<double>::epsilon() * (std::abs(d[i]) + std::abs(d[i + 1]));
  };
  for (i64 top = 0; top < std::ssize(d); ++top) {
    heed_limits();
    for (int step = 0; step < most_steps; ++step) {
      i64 end = top;
      while (end + 1 < std::ssize(d) && !is_split(end)) ++end;
      if (end == top) break;
      const double gap = (d[top + 1] - d[top]) / (2 * e[top]);
      double g = d[end] - d[top] + e[top] / (gap + std::copysign(std::hypot(gap, 1.0), gap));
      double sine = 1;
      double cosine = 1;
      double change = 0;
      for (i64 i = end - 1; i >= top; --i) {
        const double f = sine * e[i];
        const double b = cosine * e[i];
        const double length = e[i + 1] = std::hypot(f, g);
        sine = length > 0 ? f / length : 0;
        cosine = length > 0 ? g / length : 1;
        g = d[i + 1] - change;
        const double r = (d[i] - g) * sine + 2 * cosine * b;
        change = sine * r;
        d[i + 1] = g + change;
        g = cosine * r - b;
        rotated({i, cosine, sine});
      }
      d[top] -= change;
      e[top] = g;
      e[end] = 0;
    }
  }
  return d;
}

void rotate_strip(Matrix& strip, std::span<const Givens> rotations) {
  for (const auto [column, cosine, sine] : rotations) {
    double* const pair = &strip(0, column);
    for (i64 i = 0; i < strip_rows; ++i) {
      const double next = pair[strip_rows + i];
      pair[strip_rows + i] = sine * pair[i] + cosine * next;
      pair[i] = cosine * pair[i] - sine * next;
    }
  }
}

// Rows are rotated independently, so each strip of them takes a whole batch of rotations at once.
Matrix eigenvectors_of(const Tridiagonal& matrix, ThreadPool& pool) {
  const i64 size = std::ssize(matrix.diagonal);
  std::vector<Matrix> strips((size + strip_rows - 1) / strip_rows, Matrix(strip_rows, size));
  for (i64 j = 0; j < size; ++j) strips[j / strip_rows](j % strip_rows, j) = 1;
  std::vector<Givens> batch;
  const auto flush = [&] {
    pool.for_each(static_cast<int>(strips.size()), [&](int k) { rotate_strip(strips[k], batch); });
    batch.clear();
  };
  diagonalize(matrix, [&](Givens rotation) {
    batch.push_back(rotation);
    if (batch.size() == rotations_per_batch) flush();
  });
  flush();
  Matrix vectors(size, size);
  for (i64 first = 0; first < size; first += strip_rows) {
    const i64 count = std::min(strip_rows, size - first);
    copy(strips[first / strip_rows].all().rows_from(0, count),
         vectors.all().rows_from(first, count));
  }
  return vectors;
}

void share_columns(i64 size, ThreadPool& pool, const std::function<void(i64, i64)>& work) {
  pool.for_each(static_cast<int>((size + columns_per_task - 1) / columns_per_task), [&](int task) {
    heed_limits();
    work(task * columns_per_task, std::min(columns_per_task, size - task * columns_per_task));
  });
}

Matrix lower_gram(ConstBlock a, ThreadPool& pool) {
  Matrix gram(a.columns, a.columns);
  share_columns(a.columns, pool, [&](i64 first, i64 count) {
    multiply_transposed(a.columns_from(first, a.columns - first), a.columns_from(first, count),
                        gram.all().columns_from(first, count).rows_from(first, a.columns - first));
  });
  return gram;
}

Matrix identity(i64 size) {
  Matrix matrix(size, size);
  for (i64 j = 0; j < size; ++j) matrix(j, j) = 1;
  return matrix;
}

bool has_narrow_range(const std::vector<double>& values) {
  const double largest = std::ranges::max(values);
  return std::ranges::all_of(
      values, [&](double value) { return value > least_eigenvalue_ratio * largest; });
}

}  // namespace

Matrix rotate_to_gram_axes(Matrix& a, ThreadPool& pool) {
  const i64 size = a.columns();
  // The eigenvalues range at least as widely as the diagonal, which is far cheaper.
  std::vector<double> diagonal(size);
  for (i64 j = 0; j < size; ++j) diagonal[j] = squared_norm(a.column(j));
  if (size < fewest_gram_columns || size > a.rows() || !has_narrow_range(diagonal))
    return identity(size);
  const Tridiagonal reduced(lower_gram(a.all(), pool).all());
  if (!has_narrow_range(diagonalize(reduced, [](Givens /*rotation*/) {}))) return identity(size);
  Matrix axes = eigenvectors_of(reduced, pool);
  Matrix rotated(a.rows(), size);
  share_columns(size, pool, [&](i64 first, i64 count) {
    const Block some = axes.all().columns_from(first, count);
    reduced.rotate_out(some);
    multiply(a.all(), some, rotated.all().columns_from(first, count));
  });
  a = std::move(rotated);
  return axes;
}

}  // namespace tercet::linear
