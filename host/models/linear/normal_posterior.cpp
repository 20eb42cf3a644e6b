#include "host/models/linear/normal_posterior.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/refuse.hpp"
#include "host/base/watch.hpp"
#include "host/cpu/model_batch.hpp"
#include "host/models/linear/singular.hpp"

namespace tercet::linear {
namespace {

// Up to this many coefficients all right singular vectors are computed, even with fewer rows, so
// that no variance has to be found as the difference of two larger ones.
constexpr int most_spanned_beyond_rows = 400;

// The triangular factor of the transpose of x diag(sds).
Matrix triangle_of_transpose(ConstBlock x, std::span<const double> sds, ThreadPool& pool) {
  const i64 size = x.rows;
  const i64 chunk = std::clamp<i64>(x.columns / 8, size, std::max<i64>(3 * size, 1024));
  const int parts = x.columns > 20 * size ? 4 : x.columns > 4 * size ? 2 : 1;
  Matrix triangles(parts * size, size);
  pool.for_each(parts, [&](int part) {
    Matrix stack(size + chunk, size);
    const i64 end = x.columns * (part + 1) / parts;
    for (i64 first = x.columns * part / parts; first < end; first += chunk) {
      heed_limits();
      const i64 count = std::min(chunk, end - first);
      constexpr i64 tile = 8;
      for (i64 from = 0; from < count; from += tile) {
        for (i64 i = 0; i < size; ++i) {
          for (i64 k = from; k < std::min(from + tile, count); ++k)
            stack(size + k, i) = sds[first + k] * x(i, first + k);
        }
      }
      triangularize(stack.all().rows_from(0, size + count));
    }
    copy(stack.all().rows_from(0, size), triangles.all().rows_from(part * size, size));
  });
  triangularize(triangles.all());
  return Matrix(triangles.all().rows_from(0, size));
}

}  // namespace

NormalPosterior::NormalPosterior(const Regression& model, std::vector<double> sds, ThreadPool& pool)
    : model_(model), sds_(std::move(sds)) {
  std::vector<double> residual(model.y().begin(), model.y().end());
  for (int j = 0; j < model.size(); ++j) {
    if (model.means[j] != 0) add_multiple(-model.means[j], model.x().column(j), residual);
  }
  const bool is_wide = model.size() > std::max<i64>(model.x().rows, most_spanned_beyond_rows);
  const Matrix left = is_wide ? factor_wide(pool) : factor_tall(pool);
  for (i64 k = 0; k < left.columns(); ++k) {
    projection_.push_back(dot(left.column(k), residual));
    add_multiple(-projection_.back(), left.column(k), residual);
    rank_ += singular_[k] > 0 ? 1 : 0;
  }
  if (!std::isfinite(squared_norm(singular_) + squared_norm(projection_)))
    refuse("the priors are too wide for these data: their squares overflow. Narrow them.");
  if (rank_ == model.rows) return;
  least_squares_ = squared_norm(residual);
  require_scatter(model, least_squares_);
}

// Returns the left singular vectors, with zeros for those of singular values that vanish.
Matrix NormalPosterior::factor_tall(ThreadPool& pool) {
  Matrix left(model_.x());
  for (int j = 0; j < model_.size(); ++j) {
    for (double& value : left.column(j)) value *= sds_[j];
  }
  right_ = orthogonalize(left, pool);
  for (int k = 0; k < model_.size(); ++k) {
    singular_.push_back(std::sqrt(squared_norm(left.column(k))));
    for (double& value : left.column(k)) value = singular_[k] > 0 ? value / singular_[k] : 0;
  }
  return left;
}

Matrix NormalPosterior::factor_wide(ThreadPool& pool) {
  Matrix triangle = triangle_of_transpose(model_.x(), sds_, pool);
  left_ = orthogonalize(triangle, pool);
  for (i64 k = 0; k < left_.columns(); ++k) {
    const double value = std::sqrt(squared_norm(triangle.column(k)));
    if (value == 0) continue;
    if (k != std::ssize(singular_))
      std::ranges::copy(left_.column(k), left_.column(std::ssize(singular_)).begin());
    singular_.push_back(value);
  }
  left_.keep_columns(std::ssize(singular_));
  return left_;
}

Spectrum NormalPosterior::spectrum() const {
  return {singular_.data(),
          projection_.data(),
          static_cast<int>(singular_.size()),
          static_cast<double>(model_.rows),
          least_squares_,
          model_.structure == Structure::conjugate};
}

Matrix NormalPosterior::axes(int first, int count) const {
  Matrix elements(std::ssize(singular_), count);
  if (!spans())
    multiply_transposed(left_.all(), model_.x().columns_from(first, count), elements.all());
  for (int j = 0; j < count; ++j) {
    for (i64 k = 0; k < elements.rows(); ++k)
      elements(k, j) =
          spans() ? right_(first + j, k) : elements(k, j) * sds_[first + j] / singular_[k];
  }
  return elements;
}

Matrix NormalPosterior::draw(const Products& products, std::span<const double> sigmas, u64 seed,
                             u32 stream, u32 step) const {
  const Spectrum axes = spectrum();
  const i64 count = std::ssize(sigmas);
  const int size = model_.size();
  LaneRandom<Lanes> random(seed, Purpose::coefficients, stream * Lanes::size, step);
  Matrix along(axes.axes, count);
  Matrix draws(size, count);
  random.fill_normal(along.all().values, axes.axes * count);
  if (spans()) {
    for (i64 draw = 0; draw < count; ++draw) {
      for (int k = 0; k < axes.axes; ++k) {
        const AxisNormal<double> axis = axes.conditional(k, sigmas[draw]);
        along(k, draw) = axis.mean + axis.sd * along(k, draw);
      }
    }
    products.times(along.all(), draws.all());
    for (i64 draw = 0; draw < count; ++draw) {
      for (int j = 0; j < size; ++j) draws(j, draw) = model_.means[j] + sds_[j] * draws(j, draw);
    }
    return draws;
  }
  // A draw from the prior, whose part along each axis is then replaced.
  random.fill_normal(draws.all().values, size * count);
  for (i64 draw = 0; draw < count; ++draw) {
    for (int j = 0; j < size; ++j) draws(j, draw) *= sds_[j] * axes.prior_sd(sigmas[draw]);
  }
  Matrix fits(left_.rows(), count);
  Matrix changes(axes.axes, count);
  products.times(draws.all(), fits.all());
  multiply_transposed(left_.all(), fits.all(), changes.all());
  for (i64 draw = 0; draw < count; ++draw) {
    for (int k = 0; k < axes.axes; ++k) {
      const AxisNormal<double> axis = axes.conditional(k, sigmas[draw]);
      changes(k, draw) =
          (axis.mean + axis.sd * along(k, draw) - changes(k, draw) / singular_[k]) / singular_[k];
    }
  }
  multiply(left_.all(), changes.all(), fits.all());
  Matrix moves(size, count);
  products.transposed_times(fits.all(), moves.all());
  for (i64 draw = 0; draw < count; ++draw) {
    for (int j = 0; j < size; ++j)
      draws(j, draw) += model_.means[j] + sds_[j] * sds_[j] * moves(j, draw);
  }
  return draws;
}

}  // namespace tercet::linear
