// The model's part of a step on a GPU: all pending points at once, each spread over shards of rows.
#pragma once

#include "kernels/posterior.hpp"

namespace tercet {

enum class Need {
  value,
  gradient,   // The extras are the slopes by all parameters, fixed ones included.
  collapsed,  // See Posterior::collapse. It has one shard.
};

struct ModelCall {
  int points;
  int size;  // Parameters of a point, fixed ones included.
  int extras;
  int shards;
  const int* pending;        // [point]: 0 where no answer is needed.
  const double* parameters;  // [point][size]. All have been written, pending or not.
  double* parts;             // [shard][log likelihood, then the extras][point]

  TERCET_HD double& part(int shard, int item, int point) const {
    return parts[(i64{shard} * (1 + extras) + item) * points + point];
  }
};

// A thread for each point and shard. Neighbouring threads read the same data. The model is as
// Posterior asks, and its log_like() takes a Share last.
template <class Model, Need need>
struct EvaluateShards {
  Posterior<Model> posterior;
  ModelCall call;

  TERCET_HD void operator()(i64 index) const {
    const auto point = static_cast<int>(index % call.points);
    const Share share = {static_cast<int>(index / call.points), call.shards};
    if (call.pending[point] == 0) return;
    const double* parameters = call.parameters + i64{point} * call.size;
    double& log_like = call.part(share.rank, 0, point);
    if constexpr (need == Need::gradient || (need == Need::collapsed && Model::max_linear > 0)) {
      double extras[Posterior<Model>::max_extras];
      if constexpr (need == Need::gradient) {
        log_like = posterior.model.log_like(parameters, extras, share);
      } else {
        log_like = posterior.collapse(parameters, extras);
      }
      TERCET_UNROLL_SIZED
      for (int k = 0; k < call.extras; ++k) call.part(share.rank, 1 + k, point) = extras[k];
    } else {
      log_like = posterior.model.log_like(parameters, share);
    }
  }
};

// Sums the shards into the first, in a fixed order. An index is one item of one point.
struct AddShards {
  ModelCall call;

  template <class Team>
  TERCET_HD void operator()(i64 index, const Team& team) const {
    const auto point = static_cast<int>(index % call.points);
    const auto item = static_cast<int>(index / call.points);
    if (call.pending[point] == 0) return;
    double sum = 0;
    for (int shard = team.rank(); shard < call.shards; shard += team.size())
      sum += call.part(shard, item, point);
    sum = team.sum(sum);
    if (team.rank() == 0) call.part(0, item, point) = sum;
  }
};

// Fills the outputs of draws, such as a hierarchy's members. Both arrays are [column][draw].
struct OutputCall {
  i64 draws;
  const double* free_parameters;
  double* outputs;
};

}  // namespace tercet
