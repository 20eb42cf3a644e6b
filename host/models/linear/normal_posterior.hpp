// The coefficients' exact posterior given sigma, under normal priors, from one factorisation.
#pragma once

#include "host/base/thread_pool.hpp"
#include "host/models/linear/products.hpp"
#include "host/models/linear/regression.hpp"
#include "kernels/gibbs/spectrum.hpp"

namespace tercet::linear {

class NormalPosterior {
 public:
  // `sds` are those of the priors. The model must outlive it. Throws InputError.
  NormalPosterior(const Regression& model, std::vector<double> sds, ThreadPool& pool);

  Spectrum spectrum() const;
  int rank() const { return rank_; }
  // Whether the axes span the coefficients' space.
  bool spans() const { return left_.rows() == 0; }

  // The axes' elements for some coefficients: a column for each coefficient.
  Matrix axes(int first, int count) const;

  // The matrix whose Products draw() needs.
  ConstBlock large_matrix() const { return spans() ? right_.all() : model_.x(); }

  // A column of coefficients for each sigma. The random numbers are those of `stream` and `step`.
  Matrix draw(const Products& products, std::span<const double> sigmas, u64 seed, u32 stream,
              u32 step) const;
  // Enough for a matrix product, in little memory.
  int draws_per_block() const { return spans() ? 256 : 32; }

 private:
  Matrix factor_tall(ThreadPool& pool);
  Matrix factor_wide(ThreadPool& pool);

  const Regression& model_;
  std::vector<double> sds_;
  Matrix right_;  // Singular vectors: all the right ones, or else the left ones.
  Matrix left_;
  std::vector<double> singular_;
  std::vector<double> projection_;
  double least_squares_ = 0;
  int rank_ = 0;
};

}  // namespace tercet::linear
