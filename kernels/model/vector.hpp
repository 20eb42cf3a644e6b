// Vectors: views of data and of stored numbers, and lazy expressions over them.
//
// An expression computes an element only when it is asked for one. So a density of a whole vector
// needs no temporaries, and its tape never holds more than one element's nodes.
#pragma once

#include "kernels/model/known_product.hpp"
#include "kernels/model/number.hpp"

namespace tercet::model {

// A mistake in a model that the compiler cannot see. `line` is in the user's file, or 0.
struct Mistake {
  const char* what;
  int line;
};

// The first, slow pass over a model defines TERCET_CHECK_MODEL.
#ifdef TERCET_CHECK_MODEL
inline void require(bool condition, const char* what, int line) {
  if (!condition) throw Mistake{what, line};
}
#define TERCET_CALLING_LINE __builtin_LINE()
#else
TERCET_HD void require(bool /*condition*/, const char* /*what*/, int /*line*/) {}
#define TERCET_CALLING_LINE 0
#endif

// An index that knows where it was written.
struct Position {
  int index;
  int line;

  TERCET_HD Position(int index, int line = TERCET_CALLING_LINE) : index(index), line(line) {}

  TERCET_HD int within(int size) const {
    require(index >= 0 && index < size,
            "an index is out of range. Indices run from 0 to size() - 1", line);
    return index;
  }
};

template <class A>
concept Vector = requires {
  typename A::IsVector;
};

template <class A>
concept Operand = Vector<A> || Scalar<A>;

// Whole numbers from the data, each below count(), that pick elements of a vector.
struct Indices {
  const double* values;
  int length;
  int range;
  int slot;

  TERCET_HD int size() const { return length; }
  TERCET_HD int count() const { return range; }
  TERCET_HD int operator[](Position i) const { return static_cast<int>(values[i.within(length)]); }
};

// What an expression keeps of an operand.
template <class A>
TERCET_HD auto hold(const A& a) {
  if constexpr (requires { typename A::View; }) {
    return typename A::View(a);
  } else {
    return a;
  }
}

template <class A>
struct Gathered {
  using IsVector = void;
  A from;
  Indices indices;

  TERCET_HD int size() const { return indices.size(); }
  TERCET_HD auto operator[](Position i) const { return from[{indices[i], 0}]; }
};

template <class A>
TERCET_HD auto gather(const A& a, const Indices& indices) {
  return Gathered<decltype(hold(a))>{hold(a), indices};
}

// Element i is function(i).
template <class Function>
struct Lazy {
  using IsVector = void;
  int length;
  Function function;

  TERCET_HD int size() const { return length; }
  TERCET_HD auto operator[](Position i) const { return function(i.within(length)); }
  TERCET_HD auto operator[](const Indices& indices) const { return gather(*this, indices); }
};

template <class Function>
TERCET_HD Lazy<Function> lazy(int length, const Function& function) {
  return {length, function};
}

// Data.
struct Column {
  using IsVector = void;
  const double* values;
  int length;

  TERCET_HD int size() const { return length; }
  TERCET_HD double operator[](Position i) const { return values[i.within(length)]; }
  TERCET_HD auto operator[](const Indices& indices) const { return gather(*this, indices); }
};

struct Matrix {
  const double* values;  // By rows.
  int height;
  int width;

  TERCET_HD int rows() const { return height; }
  TERCET_HD int columns() const { return width; }
  TERCET_HD Column row(Position i) const { return {values + i64{i.within(height)} * width, width}; }
  TERCET_HD double operator()(Position i, Position j) const { return row(i)[j]; }
  TERCET_HD auto column(Position j) const {
    return lazy(height, [*this, j](int i) { return row({i, 0})[j]; });
  }
};

// Parameters, or a stored expression. On a tape their nodes are consecutive.
template <class Real>
struct Stored {
  using IsVector = void;
  const typename Real::Value* values;
  const typename Real::Track* tracks;
  int length;
  const KnownProduct* product = nullptr;  // Of a matrix with these numbers.

  TERCET_HD int size() const { return length; }
  TERCET_HD auto operator[](const Indices& indices) const { return gather(*this, indices); }

  TERCET_HD Real operator[](Position i) const {
    if constexpr (is_tracked<Real>) {
      return {values[i.within(length)], tracks[i.index]};
    } else {
      return {values[i.within(length)], {}};
    }
  }
};

template <class Real>
struct ArrayView {
  using IsVector = void;
  Real* items;
  int length;

  TERCET_HD int size() const { return length; }
  TERCET_HD Real& operator[](Position i) const { return items[i.within(length)]; }
  TERCET_HD auto operator[](const Indices& indices) const { return gather(*this, indices); }
};

// Numbers that the model assigns one by one. A copy would share them, so there is none.
template <class Real>
struct Array : ArrayView<Real> {
  using View = ArrayView<Real>;

  TERCET_HD Array(Real* items, int length) : View{items, length} {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
};

// A scalar stands for a vector of any length.
template <Operand A>
TERCET_HD auto element(const A& a, [[maybe_unused]] int i) {
  if constexpr (Vector<A>) {
    return a[{i, 0}];
  } else if constexpr (is_number<A>) {
    return a;
  } else {
    return raw(a);
  }
}

// Of the vectors among the operands, or -1 if there is none.
template <Operand... A>
TERCET_HD int common_size([[maybe_unused]] int line, const A&... operands) {
  int size = -1;
  const auto include = [&]<class B>([[maybe_unused]] const B& operand) {
    if constexpr (Vector<B>) {
      require(size < 0 || size == operand.size(), "two vectors differ in size", line);
      size = operand.size();
    }
  };
  (include(operands), ...);
  return size;
}

// Defines `name`, an operator or a function, for vectors by its `call` on their elements a and b.
#define TERCET_ELEMENTWISE(name, call)                                                         \
  template <Operand A, Operand B>                                                              \
  requires(Vector<A> || Vector<B>) TERCET_HD auto name(const A& left, const B& right) {        \
    return lazy(common_size(0, left, right), [left = hold(left), right = hold(right)](int i) { \
      const auto a = element(left, i);                                                         \
      const auto b = element(right, i);                                                        \
      return call;                                                                             \
    });                                                                                        \
  }
TERCET_ELEMENTWISE(operator+, (a + b))
TERCET_ELEMENTWISE(operator-, (a - b))
TERCET_ELEMENTWISE(operator*, (a * b))
TERCET_ELEMENTWISE(operator/, (a / b))

template <Vector A>
TERCET_HD auto operator-(const A& a) {
  return -1.0 * a;
}

template <Vector A>
TERCET_HD auto sum(const A& a) {
  decltype(element(a, 0)) total(0.0);
  TERCET_UNROLL_SIZED
  for (int i = 0; i < a.size(); ++i) total += element(a, i);
  return total;
}

template <Vector A, Vector B>
TERCET_HD auto dot(const A& a, const B& b) {
  return sum(a * b);
}

// Four partial sums, so that the additions need not wait for each other.
template <class V, class Values>
TERCET_HD V dot_values(const double* row, const Values& values, int count) {
  V sums[4] = {V(0.0), V(0.0), V(0.0), V(0.0)};
  int j = 0;
  TERCET_UNROLL_SIZED
  for (; j + 4 <= count; j += 4) {
    for (int k = 0; k < 4; ++k) sums[k] += row[j + k] * values[j + k];
  }
  TERCET_UNROLL_SIZED
  for (; j < count; ++j) sums[0] += row[j] * values[j];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// One node on a tape, whatever the length. Not for forward mode.
template <class Real>
TERCET_HD Real with_slopes_of_dot(const typename Real::Value& value, const Column& row,
                                  const Stored<Real>& x) {
  if constexpr (is_tracked<Real>) {
    if (x.size() == 0) return 0.0;
    const auto first = x.tracks[0];
    return {value, {first.tape, first.tape->record_dot(row.values, first.node, x.size())}};
  } else {
    return {value, {}};
  }
}

template <class Real>
TERCET_HD Real dot(const Column& row, const Stored<Real>& x) {
  using V = typename Real::Value;
  const int count = common_size(0, row, x);
  constexpr bool is_reverse = is_same<typename Real::Track, Reverse<V>>;
  if constexpr (Counted<Real>) {
    spend<Real>((2 + cost::slope) * count);
    Real::Track::multiply(ProductKind::rows, row.values, x.values);
  } else if constexpr (is_same<V, double>) {
    if (double* entry = x.product != nullptr ? x.product->entry_for(row.values) : nullptr) {
      Real known(*entry);
      if constexpr (is_reverse) {
        Tape<V>* tape = x.tracks[0].tape;
        known.track = {tape, tape->record_outside(entry)};
      }
      return known;
    }
  }
  if constexpr (is_tracked<Real> && !is_reverse) {
    return sum(row * x);
  } else {
    return with_slopes_of_dot(dot_values<V>(row.values, x.values, count), row, x);
  }
}

template <class Real>
TERCET_HD Real dot(const Column& row, const ArrayView<Real>& x) {
  using V = typename Real::Value;
  struct Values {
    const Real* items;
    TERCET_HD const V& operator[](int j) const { return items[j].value; }
  };
  const int count = common_size(0, row, x);
  if constexpr (is_same<typename Real::Track, Reverse<V>>) {
    Tape<V>* tape = nullptr;
    for (int j = 0; j < count && tape == nullptr; ++j) tape = x.items[j].track.tape;
    const auto node_at = [&](int j) { return x.items[j].track.node; };
    return {dot_values<V>(row.values, Values{x.items}, count),
            {tape, tape != nullptr ? tape->record_listed_dot(row.values, count, node_at) : 0}};
  } else if constexpr (is_tracked<Real> || Counted<Real>) {
    return sum(row * x);
  } else {
    return {dot_values<V>(row.values, Values{x.items}, count), {}};
  }
}

template <Vector A>
TERCET_HD auto operator*(const Matrix& matrix, const A& x) {
  return lazy(matrix.rows(), [matrix, x = hold(x)](int i) { return dot(matrix.row({i, 0}), x); });
}

// The products of x with `block` rows from `first` on. Beyond the matrix, the first is repeated.
template <int block, class V>
TERCET_HD void multiply_rows(const Matrix& matrix, int first, const V* x, V* products) {
  const double* rows[block];
  V sums[block];
  for (int k = 0; k < block; ++k) {
    rows[k] = matrix.row({first + k < matrix.rows() ? first + k : first, 0}).values;
    sums[k] = V(0.0);
  }
  TERCET_UNROLL_SIZED
  for (int j = 0; j < matrix.columns(); ++j) {
    for (int k = 0; k < block; ++k) sums[k] += rows[k][j] * x[j];
  }
  for (int k = 0; k < block; ++k) products[k] = sums[k];
}

// A matrix times stored numbers in SIMD lanes. While its elements are read in order, it computes a
// block of them at a time.
template <class Real>
class RowProducts {
  using V = typename Real::Value;
  static constexpr int block = rows_per_block<V>;

 public:
  using IsVector = void;

  RowProducts(const Matrix& matrix, const Stored<Real>& x) : matrix_(matrix), x_(x) {}

  int size() const { return matrix_.rows(); }
  auto operator[](const Indices& indices) const { return gather(*this, indices); }

  Real operator[](Position i) const {
    const Column row = matrix_.row(i);
    if (i.index == end_) {
      multiply_rows<block>(matrix_, first_ = end_, x_.values, products_);
      end_ += block;
    } else if (i.index < first_ || i.index > end_) {
      products_[0] = dot_values<V>(row.values, x_.values, row.size());
      first_ = i.index;
      end_ = first_ + 1;
    }
    return with_slopes_of_dot(products_[i.index - first_], row, x_);
  }

 private:
  Matrix matrix_;
  Stored<Real> x_;
  mutable V products_[block] = {};
  mutable int first_ = 0;
  mutable int end_ = 0;
};

template <class Real>
concept MultipliesInBlocks = rows_per_block<typename Real::Value>
!= 1 && (!is_tracked<Real> || is_same<typename Real::Track, Reverse<typename Real::Value>>);

template <MultipliesInBlocks Real>
RowProducts<Real> operator*(const Matrix& matrix, const Stored<Real>& x) {
  return {matrix, x};
}

// x' A x for a symmetric A. Its gradient, 2 A x, comes with the value.
template <class Real>
TERCET_HD Real quadratic_form(const Matrix& matrix, const Stored<Real>& x) {
  using V = typename Real::Value;
  const int n = x.size();
  require(matrix.rows() == n && matrix.columns() == n,
          "quadratic_form needs a square matrix of the vector's size", 0);
  if constexpr (Counted<Real>) {
    spend<Real>(2.0 * n * n);
    Real::Track::multiply(ProductKind::quadratic, matrix.values, x.values);
  } else if constexpr (is_same<V, double>) {
    const KnownProduct* known = x.product;
    if (known != nullptr && known->kind == ProductKind::quadratic &&
        known->matrix == matrix.values) {
      const Real form = dot(Column{known->entries, n}, x);
      return chain(form.value, 2.0, form);
    }
  }
#ifdef __CUDA_ARCH__
  constexpr int block = 1;
#else
  constexpr int block = 8;  // Rows that share each load of x.
#endif
  Real total(0.0);
  TERCET_UNROLL_SIZED
  for (int first = 0; first < n; first += block) {
    V products[block];
    multiply_rows<block>(matrix, first, x.values, products);
    for (int k = 0; k < block && first + k < n; ++k) {
      const Real own = x[{first + k, 0}];
      total = chain(total.value + own.value * products[k], 1.0, total, 2.0 * products[k], own);
    }
  }
  return total;
}

}  // namespace tercet::model
