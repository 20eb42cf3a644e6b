// A graph's program on a GPU. Its loops are generated as source, and these kernels surround them.
#pragma once

#include "kernels/graph/operations.hpp"
#include "kernels/stepping/model_call.hpp"

namespace tercet::graph {

struct LoopCall {
  int loop;
  int points;
  int shards;
  int targets;  // The slots to which several shards add.
  const int* pending;
  const double* constants;
  const int* indices;
  double* slots;     // [slot][point]
  double* partials;  // [shard][target][point]
};

// One point, and one shard of a loop's rows.
struct LoopThread {
  TERCET_HD LoopThread(const LoopCall& call, i64 index)
      : call(call),
        point(static_cast<int>(index % call.points)),
        shard(static_cast<int>(index / call.points)) {}

  TERCET_HD double& slot(int which) const { return call.slots[i64{which} * call.points + point]; }
  TERCET_HD double& partial(int target) const {
    return call.partials[(i64{shard} * call.targets + target) * call.points + point];
  }

  const LoopCall& call;
  int point;
  int shard;
};

// Copies the parameters into the first slots, and clears the others up to the launch's count.
struct BeginSlots {
  ModelCall call;
  double* slots;
  int first;

  TERCET_HD void operator()(i64 index) const {
    const i64 slot = first + index / call.points;
    const i64 point = index % call.points;
    slots[slot * call.points + point] =
        slot < call.size ? call.parameters[point * call.size + slot] : 0;
  }
};

// In a fixed order. An index is one target of one point.
struct AddPartials {
  LoopCall call;
  const int* slot_of_target;

  template <class Team>
  TERCET_HD void operator()(i64 index, const Team& team) const {
    const i64 point = index % call.points;
    if (call.pending[point] == 0) return;
    double sum = 0;
    for (int shard = team.rank(); shard < call.shards; shard += team.size())
      sum += call.partials[i64{shard} * call.targets * call.points + index];
    sum = team.sum(sum);
    if (team.rank() == 0)
      call.slots[i64{slot_of_target[index / call.points]} * call.points + point] += sum;
  }
};

// A slope counts only if it is finite, and no guard has replaced the value that it belongs to.
template <class T>
TERCET_HD T usable_slope(const T& slope, const T& result, const T& differentiated) {
  return select(result == differentiated && fabs(slope) < T(infinity()), slope, T(0.0));
}

// An index is one item of one point.
struct EndSlots {
  ModelCall call;
  const double* slots;
  int outputs;
  int adjoints;

  TERCET_HD void operator()(i64 index) const {
    const auto point = static_cast<int>(index % call.points);
    const auto item = static_cast<int>(index / call.points);
    if (call.pending[point] == 0) return;
    const auto slot = [&](int which) { return slots[i64{which} * call.points + point]; };
    call.part(0, item, point) =
        item == 0 ? slot(outputs)
                  : usable_slope(slot(adjoints + item - 1), slot(outputs), slot(outputs + 1));
  }
};

}  // namespace tercet::graph
