// The Cholesky factor of a covariance, with solves and the determinant.
#pragma once

#include "kernels/model/numerics/table.hpp"

namespace tercet::model {

// The lower triangular L of a matrix L L'. Item is double or a model's number.
template <class Item>
struct CholeskyFactor {
  const Item* items;  // The lower triangle, by rows.
  int height;

  TERCET_HD static int start_of_row(int i) { return static_cast<int>(i64{i} * (i + 1) / 2); }

  TERCET_HD int rows() const { return height; }

  TERCET_HD Item operator()(Position i, Position j) const {
    return j.within(height) <= i.within(height) ? items[start_of_row(i.index) + j.index]
                                                : Item(0.0);
  }

  // Where the matrix is not positive definite. The last element is then NaN, or 0.
  TERCET_HD auto failed() const {
    return !((height > 0 ? items[start_of_row(height) - 1] : Item(1.0)) > 0.0);
  }
};

namespace numerics {

// The sum of a[k] b[k]. It takes two places on a tape, so a factor's tape grows as its size does.
template <class Item>
TERCET_HD Item sum_of_products(const Item* a, const Item* b, int count) {
  using V = decltype(raw(*a));
  if constexpr (is_same<Item, Number<V, Reverse<V>>>) {
    V sums[2] = {V(0.0), V(0.0)};
    for (int k = 0; k + 1 < count; k += 2) {
      sums[0] += a[k].value * b[k].value;
      sums[1] += a[k + 1].value * b[k + 1].value;
    }
    if (count % 2 == 1) sums[0] += a[count - 1].value * b[count - 1].value;
    Tape<V>* tape = nullptr;
    for (int k = 0; k < count && tape == nullptr; ++k)
      tape = a[k].track.tape != nullptr ? a[k].track.tape : b[k].track.tape;
    return {sums[0] + sums[1], {tape, tape != nullptr ? tape->record_products(a, b, count) : 0}};
  } else {
    Item sum(0.0);
    TERCET_UNROLL_SIZED
    for (int k = 0; k < count; ++k) sum += a[k] * b[k];
    return sum;
  }
}

// Replaces x by L^-1 x. `factor` is any lower triangular matrix with rows() and (i, j).
template <class Factor, class Real>
TERCET_HD void substitute_forwards(const Factor& factor, const ArrayView<Real>& x) {
  TERCET_UNROLL_SIZED
  for (int i = 0; i < x.size(); ++i) {
    Real rest = x[i];
    TERCET_UNROLL_SIZED
    for (int j = 0; j < i; ++j) rest -= factor(i, j) * x[j];
    x[i] = rest / factor(i, i);
  }
}

// Replaces x by L'^-1 x.
template <class Factor, class Real>
TERCET_HD void substitute_backwards(const Factor& factor, const ArrayView<Real>& x) {
  TERCET_UNROLL_SIZED
  for (int i = x.size() - 1; i >= 0; --i) {
    Real rest = x[i];
    TERCET_UNROLL_SIZED
    for (int j = i + 1; j < x.size(); ++j) rest -= factor(j, i) * x[j];
    x[i] = rest / factor(i, i);
  }
}

template <class Context, class Factor, Vector B>
TERCET_HD auto right_hand_side(Context& m, const Factor& factor, const B& b, int line) {
  require(factor.rows() == b.size(), "a factor and a vector differ in size", line);
  const ArrayView<typename Context::Real> x = m.array(b.size());
  TERCET_UNROLL_SIZED
  for (int i = 0; i < x.size(); ++i) x[i] = element(b, i);
  return x;
}

}  // namespace numerics

// Of the symmetric matrix whose elements are entry(i, j), which is asked only for j <= i. A matrix
// of constants is factored once, before sampling.
template <class Context, class Entry>
TERCET_HD auto cholesky(Context& m, int size, const Entry& entry, int line = TERCET_CALLING_LINE) {
  require(size >= 0 && size <= 20'000, "cholesky() takes a matrix of up to 20,000 rows", line);
  const auto start = [](int i) { return CholeskyFactor<double>::start_of_row(i); };
  const auto fill = [&]<class Item>(Item* items) {
    TERCET_UNROLL_SIZED
    for (int i = 0; i < size; ++i) {
      Item* row = items + start(i);
      TERCET_UNROLL_SIZED
      for (int j = 0; j <= i; ++j) {
        const Item* other = items + start(j);
        const Item rest = Item(entry(i, j)) - numerics::sum_of_products(row, other, j);
        row[j] = j < i ? rest / other[j] : sqrt(rest);
      }
      if constexpr (Constant<Item>)
        require(row[i] > 0, "a matrix of data is not positive definite", line);
    }
  };
  const auto* items = numerics::fill_table<decltype(0.0 + entry(0, 0))>(m, start(size), fill);
  return CholeskyFactor<decltype(0.0 + *items)>{items, size};
}

template <class Context>
TERCET_HD auto cholesky(Context& m, const Matrix& matrix, int line = TERCET_CALLING_LINE) {
  require(matrix.rows() == matrix.columns(), "cholesky() needs a square matrix", line);
  const auto entry = [&](int i, int j) {
    require(fabs(matrix(i, j) - matrix(j, i)) <= 1e-6 * sqrt(fabs(matrix(i, i) * matrix(j, j))),
            "cholesky() needs a symmetric matrix", line);
    return matrix(i, j);
  };
  return cholesky(m, matrix.rows(), entry, line);
}

// L z, which has the covariance L L' if z is standard normal.
template <class Item, Vector Z>
TERCET_HD auto operator*(const CholeskyFactor<Item>& factor, const Z& z) {
  require(factor.rows() == z.size(), "a factor and a vector differ in size", 0);
  return lazy(factor.rows(), [factor, z = hold(z)](int i) {
    const Item* row = factor.items + factor.start_of_row(i);
    return sum(lazy(i + 1, [&](int j) { return row[j] * element(z, j); }));
  });
}

// L^-1 b.
template <class Context, class Factor, Vector B>
TERCET_HD auto solve_lower(Context& m, const Factor& factor, const B& b,
                           int line = TERCET_CALLING_LINE) {
  const auto x = numerics::right_hand_side(m, factor, b, line);
  numerics::substitute_forwards(factor, x);
  return x;
}

// L'^-1 b.
template <class Context, class Factor, Vector B>
TERCET_HD auto solve_upper(Context& m, const Factor& factor, const B& b,
                           int line = TERCET_CALLING_LINE) {
  const auto x = numerics::right_hand_side(m, factor, b, line);
  numerics::substitute_backwards(factor, x);
  return x;
}

// (L L')^-1 b.
template <class Context, class Factor, Vector B>
TERCET_HD auto cholesky_solve(Context& m, const Factor& factor, const B& b,
                              int line = TERCET_CALLING_LINE) {
  const auto x = solve_lower(m, factor, b, line);
  numerics::substitute_backwards(factor, x);
  return x;
}

// Of L L', not of L.
template <class Item>
TERCET_HD Item log_determinant(const CholeskyFactor<Item>& factor) {
  return 2.0 * sum(lazy(factor.rows(), [&](int i) { return log(factor(i, i)); }));
}

}  // namespace tercet::model
