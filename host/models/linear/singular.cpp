#include "host/models/linear/singular.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <stdexcept>

#include "host/base/watch.hpp"
#include "host/models/linear/gram_axes.hpp"

namespace tercet::linear {
namespace {

constexpr int most_sweeps = 100;
constexpr i64 block_columns = 16;  // Two such blocks stay in the cache.
constexpr double jacobi_tolerance = 2e-15;

void rotate(std::span<double> one, std::span<double> other, double cosine, double sine) {
  for (std::size_t i = 0; i < one.size(); ++i) {
    const double first = one[i];
    one[i] = cosine * first - sine * other[i];
    other[i] = sine * first + cosine * other[i];
  }
}

class Jacobi {
 public:
  // `so_far` is the product of any rotations that the columns have had already.
  Jacobi(Matrix& a, Matrix so_far) : v(std::move(so_far)), a_(a), squares_(a.columns()) {
    for (i64 j = 0; j < a.columns(); ++j) {
      noise_.push_back(jacobi_tolerance * jacobi_tolerance * a.rows() * squared_norm(a.column(j)));
      measure(j);
    }
  }

  // Says whether it rotated any pair.
  bool rotate_blocks(i64 one, i64 other) {
    bool rotated = false;
    for (i64 j = one * block_columns; j < end_of(one); ++j) {
      for (i64 k = std::max(j + 1, other * block_columns); k < end_of(other); ++k)
        rotated |= rotate_pair(j, k);
    }
    return rotated;
  }

  void measure(i64 j) {
    squares_[j] = squared_norm(a_.column(j));
    if (squares_[j] > noise_[j]) return;
    squares_[j] = 0;
    std::ranges::fill(a_.column(j), 0.0);
  }

  Matrix v;

 private:
  i64 end_of(i64 block) const { return std::min(a_.columns(), (block + 1) * block_columns); }

  bool rotate_pair(i64 j, i64 k) {
    if (squares_[j] == 0 || squares_[k] == 0) return false;
    const double overlap = dot(a_.column(j), a_.column(k));
    if (std::abs(overlap) <= jacobi_tolerance * std::sqrt(squares_[j]) * std::sqrt(squares_[k]))
      return false;
    const double cotangent = (squares_[k] - squares_[j]) / (2 * overlap);  // Of twice the angle.
    const double size = std::abs(cotangent);
    const double tangent =
        std::copysign(size > 1e8 ? 0.5 / size : 1 / (size + std::sqrt(1 + size * size)), cotangent);
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    const double sine = cosine * tangent;
    rotate(a_.column(j), a_.column(k), cosine, sine);
    rotate(v.column(j), v.column(k), cosine, sine);
    const double first_noise = noise_[j];
    noise_[j] = cosine * cosine * first_noise + sine * sine * noise_[k];
    noise_[k] = sine * sine * first_noise + cosine * cosine * noise_[k];
    for (const auto& [column, change] :
         {std::pair(j, -tangent * overlap), {k, tangent * overlap}}) {
      squares_[column] += change;
      if (squares_[column] < -change || squares_[column] <= noise_[column]) measure(column);
    }
    return true;
  }

  Matrix& a_;
  std::vector<double> squares_;
  std::vector<double> noise_;  // The square of the rounding that each column has taken in.
};

}  // namespace

// Blocks i and j meet in round (i + j) mod their count, so those of one round share no column.
Matrix orthogonalize(Matrix& a, ThreadPool& pool) {
  Jacobi jacobi(a, rotate_to_gram_axes(a, pool));
  const auto blocks = static_cast<int>((a.columns() + block_columns - 1) / block_columns);
  for (int sweep = 0; sweep < most_sweeps; ++sweep) {
    std::atomic<bool> rotated = false;
    for (int round = 0; round < blocks; ++round) {
      heed_limits();
      pool.for_each(blocks, [&](int one) {
        const int other = (round + blocks - one) % blocks;
        if (one <= other && jacobi.rotate_blocks(one, other)) rotated = true;
      });
    }
    if (!rotated) return std::move(jacobi.v);
    for (i64 j = 0; j < a.columns(); ++j) jacobi.measure(j);
  }
  throw std::runtime_error(
      "the predictors could not be factorised. Check them for extreme values.");
}

}  // namespace tercet::linear
