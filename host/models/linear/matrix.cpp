#include "host/models/linear/matrix.hpp"

#include <Eigen/Core>
#include <Eigen/Householder>
#include <Eigen/QR>
#include <algorithm>

#include "host/base/watch.hpp"

namespace tercet::linear {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// With so few vectors, reading the matrix once beats packing it for a matrix product.
constexpr i64 most_narrow = 8;
constexpr i64 cached_columns = 32;
// The work between two looks at the limits. A panel is two of Eigen's blocks of reflections.
constexpr i64 product_columns = 256;
constexpr i64 panel_columns = 96;

template <class T>
auto mapped(BlockOf<T> block) {
  using Plain = std::conditional_t<std::is_const_v<T>, const MatrixXd, MatrixXd>;
  return Eigen::Map<Plain, 0, Eigen::OuterStride<>>(block.values, block.rows, block.columns,
                                                    {block.stride});
}

template <class T>
auto mapped(std::span<T> values) {
  return VectorXd::Map(values.data(), std::ssize(values));
}

// Multiplies `target` by the product Q of the Householder reflections whose vectors lie below
// diagonal number `shift` of `packed`, or by Q'. All callers share this one instantiation, since
// Eigen's blocked reflections are slow to compile.
void reflect(const Eigen::Ref<MatrixXd>& packed, const VectorXd& scales, i64 shift, bool transposed,
             Eigen::Ref<MatrixXd> target) {
  Eigen::HouseholderSequence<Eigen::Ref<MatrixXd>, VectorXd> q(packed, scales);
  q.setLength(scales.size()).setShift(shift);
  (transposed ? q.transpose() : q).applyThisOnTheLeft(target);
}

}  // namespace

Matrix::Matrix(ConstBlock from) : Matrix(from.rows, from.columns) { copy(from, all()); }

// Eigen's own dot product splits its sum by the vectors' alignment, so its rounding would vary.
double dot(std::span<const double> a, std::span<const double> b) {
  using Chunk = Eigen::Array<double, 16, 1>;
  Chunk sums = Chunk::Zero();
  std::size_t i = 0;
  for (; i + 16 <= a.size(); i += 16) sums += Chunk::Map(&a[i]) * Chunk::Map(&b[i]);
  double sum = sums.sum();
  for (; i < a.size(); ++i) sum += a[i] * b[i];
  return sum;
}

void add_multiple(double multiple, std::span<const double> from, std::span<double> to) {
  for (std::size_t i = 0; i < from.size(); ++i) to[i] += multiple * from[i];
}

void copy(ConstBlock from, Block to) { mapped(to) = mapped(from); }

void multiply(ConstBlock a, ConstBlock b, Block product) {
  if (b.columns > most_narrow) {
    for (i64 first = 0; first < b.columns; first += product_columns) {
      heed_limits();
      const i64 count = std::min(product_columns, b.columns - first);
      mapped(product.columns_from(first, count)).noalias() =
          mapped(a) * mapped(b.columns_from(first, count));
    }
    return;
  }
  mapped(product).setZero();
  for (i64 first = 0; first < a.columns; first += cached_columns) {
    const i64 count = std::min(cached_columns, a.columns - first);
    for (i64 k = 0; k < b.columns; ++k)
      mapped(product.column(k)).noalias() +=
          mapped(a.columns_from(first, count)) * mapped(b.column(k).subspan(first, count));
  }
}

void multiply_transposed(ConstBlock a, ConstBlock b, Block product) {
  if (b.columns > most_narrow) {
    mapped(product).noalias() = mapped(a).transpose() * mapped(b);
    return;
  }
  for (i64 j = 0; j < a.columns; ++j) {
    for (i64 k = 0; k < b.columns; ++k) product(j, k) = dot(a.column(j), b.column(k));
  }
}

void weighted_gram(ConstBlock x, std::span<const double> roots, Block gram) {
  constexpr i64 depth = 256;
  auto sum = mapped(gram);
  sum.setZero();
  MatrixXd scaled;
  for (i64 first = 0; first < x.columns; first += depth) {
    heed_limits();
    const i64 count = std::min(depth, x.columns - first);
    scaled =
        mapped(x.columns_from(first, count)) * mapped(roots.subspan(first, count)).asDiagonal();
    sum.selfadjointView<Eigen::Lower>().rankUpdate(scaled);
  }
}

void triangularize(Block block) {
  auto map = mapped(block);
  for (i64 first = 0; first < std::min(block.rows, block.columns); first += panel_columns) {
    heed_limits();
    const i64 rows = block.rows - first;
    const i64 end = std::min(first + panel_columns, block.columns);
    Eigen::Ref<MatrixXd> panel = map.block(first, first, rows, end - first);
    const Eigen::HouseholderQR<Eigen::Ref<MatrixXd>> in_place(panel);
    if (end == block.columns) break;
    reflect(panel, in_place.hCoeffs(), 0, true, map.bottomRightCorner(rows, block.columns - end));
  }
  map.triangularView<Eigen::StrictlyLower>().setZero();
}

Matrix inverse_of_upper(ConstBlock triangle) {
  Matrix inverse(triangle.columns, triangle.columns);
  for (i64 j = 0; j < triangle.columns; ++j) {
    heed_limits();
    const std::span<double> column = inverse.column(j);
    column[j] = 1;
    for (i64 k = j; k >= 0; --k) {
      column[k] /= triangle(k, k);
      add_multiple(-column[k], triangle.column(k).first(k), column);
    }
  }
  return inverse;
}

// Householder's reduction (Golub and Van Loan, algorithm 8.3.1). Eigen's own cannot be stopped.
struct Tridiagonal::Factors {
  explicit Factors(ConstBlock lower) : packed(mapped(lower)), scales(lower.rows - 1) {
    for (i64 i = 0; i < scales.size(); ++i) {
      if (i % cached_columns == 0) heed_limits();
      const i64 size = scales.size() - i;
      auto vector = packed.col(i).tail(size);
      auto corner = packed.bottomRightCorner(size, size);
      auto image = scales.tail(size);
      double scale = 0;
      double remainder = 0;
      vector.makeHouseholderInPlace(scale, remainder);
      vector[0] = 1;
      image.noalias() = corner.selfadjointView<Eigen::Lower>() * (scale * vector);
      image += (scale * -0.5 * image.dot(vector)) * vector;
      corner.selfadjointView<Eigen::Lower>().rankUpdate(vector, image, -1);
      vector[0] = remainder;
      scales[i] = scale;
    }
  }

  // It works on an aligned copy, so that the rounding does not depend on the vectors' address.
  void rotate(Block vectors, bool transposed) {
    MatrixXd rotated = mapped(vectors);
    reflect(packed, scales, 1, transposed, rotated);
    mapped(vectors) = rotated;
  }

  MatrixXd packed;  // T's two diagonals, with the reflections' vectors below them.
  VectorXd scales;
};

Tridiagonal::Tridiagonal(ConstBlock lower) : factors_(std::make_unique<Factors>(lower)) {
  const MatrixXd& packed = factors_->packed;
  for (i64 i = 0; i < lower.rows; ++i) {
    diagonal.push_back(packed(i, i));
    below.push_back(i > 0 ? packed(i, i - 1) : 0);
  }
}

Tridiagonal::~Tridiagonal() = default;

void Tridiagonal::rotate_in(Block vectors) const { factors_->rotate(vectors, true); }
void Tridiagonal::rotate_out(Block vectors) const { factors_->rotate(vectors, false); }

}  // namespace tercet::linear
