// The kernels of the linear model's density on a GPU, where each array holds all points, one after
// another. An index is a point.
#pragma once

#include "kernels/gibbs/back_transform.hpp"
#include "kernels/stepping/model_call.hpp"
#include "problems/linear/model.hpp"

namespace tercet::linear {

struct Batch {
  Formulas formulas;
  Arrays<double> all;

  TERCET_HD Arrays<double> of(i64 point) const {
    const i64 axes = formulas.spectrum.axes;
    return {all.parameters + point * formulas.size(),
            all.along + point * axes,
            all.per_axis + point * axes,
            all.beta + point * formulas.count,
            all.residual + point * formulas.height,
            all.pull + point * formulas.count,
            all.gradient + point * formulas.size(),
            all.log_like + point};
  }
};

// The products take every point, so the arrays of one that is not pending may hold anything.
template <Pass pass>
struct RunPass {
  Batch batch;
  const int* pending;  // Null if all are.

  template <class Team>
  TERCET_HD void operator()(i64 point, const Team& team) const {
    if (pending == nullptr || pending[point] != 0) batch.formulas.run<pass>(batch.of(point), team);
  }
};

// Turns the gradients to the call's layout. An index is one slope of one point.
struct DeliverSlopes {
  ModelCall call;
  const double* gradients;

  TERCET_HD void operator()(i64 index) const {
    const auto point = static_cast<int>(index % call.points);
    const auto k = static_cast<int>(index / call.points);
    if (call.pending[point] != 0)
      call.part(0, 1 + k, point) = gradients[i64{point} * call.size + k];
  }
};

// Makes points of the draws from number `first` on.
struct GatherDraws {
  OutputCall call;
  i64 first;
  int size;
  const Prior* priors;
  const int* columns;  // Of each parameter in the draws, or -1.
  double* parameters;

  template <class Team>
  TERCET_HD void operator()(i64 point, const Team& team) const {
    for (int i = team.rank(); i < size; i += team.size()) {
      parameters[point * size + i] =
          columns[i] < 0 ? priors[i].center
                         : call.free_parameters[columns[i] * call.draws + first + point];
    }
  }
};

// Writes what users see of a point, with its numbers `stride` apart. It changes `beta`.
template <class Team>
TERCET_HD void write_shown(const Formulas& formulas, const BackTransform& transform,
                           const Arrays<double>& at, double* shown, i64 stride, const Team& team) {
  const double* scales = at.parameters + formulas.size() - 2;
  transform.write(at.beta, scales[0], scales[1], shown, stride, team);
}

struct ShowDraws {
  OutputCall call;
  i64 first;
  Batch batch;
  BackTransform transform;

  template <class Team>
  TERCET_HD void operator()(i64 point, const Team& team) const {
    write_shown(batch.formulas, transform, batch.of(point), call.outputs + first + point,
                call.draws, team);
  }
};

}  // namespace tercet::linear
