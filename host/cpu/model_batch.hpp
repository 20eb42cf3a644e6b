// Evaluates a model on SIMD lanes, or with T = double as the scalar reference.
#pragma once

#include <span>
#include <type_traits>
#include <utility>
#include <vector>
#include <xsimd/xsimd.hpp>

#include "host/cpu/batch_function.hpp"
#include "kernels/posterior.hpp"

namespace tercet {

using Lanes = xsimd::batch<double>;

template <class Model, class T = Lanes>
class ModelBatch final : public BatchFunction {
 public:
  // The model's table must outlive it.
  ModelBatch(const Model& model, std::vector<Prior> priors)
      : priors_(std::move(priors)), posterior_{model, priors_.data()} {}

  ModelBatch(const Model& model, std::vector<double> table, std::span<const Prior> priors)
      : ModelBatch(model, {priors.begin(), priors.end()}) {
    table_ = std::move(table);
    posterior_.model.table = table_.data();
  }
  ModelBatch(const ModelBatch&) = delete;
  ModelBatch& operator=(const ModelBatch&) = delete;

  int lanes() const override { return width; }

  int extra_count(Space space, int dim) const override {
    return posterior_.extra_count(space, dim);
  }

  void evaluate(Space space, const PointBatch& batch) const override {
    switch (space) {
      case Space::unit:
        return evaluate_in<Space::unit>(batch);
      case Space::natural:
        return evaluate_in<Space::natural>(batch);
      case Space::unconstrained:
        return evaluate_in<Space::unconstrained>(batch);
      case Space::collapsed:
        return evaluate_in<Space::collapsed>(batch);
    }
  }

 private:
  static constexpr int width = std::is_same_v<T, double> ? 1 : Lanes::size;

  static T load(const double* from) {
    if constexpr (width == 1) {
      return *from;
    } else {
      return T::load_unaligned(from);
    }
  }

  static void store(const T& value, double* to) {
    if constexpr (width == 1) {
      *to = value;
    } else {
      value.store_unaligned(to);
    }
  }

  template <Space space>
  [[gnu::flatten]] void evaluate_in(const PointBatch& batch) const {
    const int extra_rows = posterior_.extra_count(space, batch.dim);
    T point[Model::max_size];
    T extras[Posterior<Model>::max_extras];
    for (int column = 0; column < batch.count; column += width) {
      for (int i = 0; i < batch.dim; ++i) point[i] = load(batch.points + i * batch.stride + column);
      const Density<T> density = posterior_.template evaluate<space>(point, extras);
      double* answers = batch.answers + column;
      store(density.log_like, answers);
      store(density.log_prior, answers + batch.stride);
      for (int i = 0; i < extra_rows; ++i) store(extras[i], answers + (2 + i) * batch.stride);
    }
  }

  std::vector<double> table_;
  std::vector<Prior> priors_;
  Posterior<Model> posterior_;
};

}  // namespace tercet
