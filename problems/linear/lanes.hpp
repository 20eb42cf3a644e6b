// The linear model's density on a CPU, with a point in each SIMD lane.
#pragma once

#include "problems/linear/model.hpp"

namespace tercet::linear {

struct LaneEngine {
  const Formulas& formulas;

  template <Pass pass, class T>
  void run(const Arrays<T>& at) const {
    formulas.run<pass>(at, SoloTeam{});
  }

  template <class T>
  void multiply(const Factor& factor, const T* from, int /*stride*/, T* to) const {
    const Columns& matrix = factor.matrix;
    if (factor.transposed) {
      for (int j = 0; j < factor.columns; ++j) to[j] = matrix.dot(j, from);
      return;
    }
    // The first column starts the sum, which saves a pass to clear it.
    const int filled = factor.columns > 0 ? matrix.length(0) : 0;
    for (int i = 0; i < matrix.rows; ++i) to[i] = i < filled ? T(matrix.values[i] * *from) : T(0.0);
    for (int j = 1; j < factor.columns; ++j) matrix.add(j, from[j], to);
  }
};

// The interface that Posterior asks of a model.
struct LaneModel : Formulas {
  static constexpr int max_size = most_latents;
  static constexpr int max_linear = 0;

  template <class T>
  T log_like(const T* parameters) const {
    return on_stack<false>(parameters, static_cast<T*>(nullptr));
  }

  template <class T>
  T log_like(const T* parameters, T* gradient) const {
    return on_stack<true>(parameters, gradient);
  }

 private:
  template <bool with_gradient, class T>
  T on_stack(const T* parameters, T* gradient) const {
    T along[max_size];
    T per_axis[max_size];
    T beta[max_size];
    T residual[max_size];
    T pull[max_size];
    T value(0.0);
    evaluate<with_gradient>(LaneEngine{*this}, Arrays<T>{parameters, along, per_axis, beta,
                                                         residual, pull, gradient, &value});
    return value;
  }
};

}  // namespace tercet::linear
