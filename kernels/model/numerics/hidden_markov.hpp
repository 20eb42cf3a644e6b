// The likelihood of a hidden Markov model, by the forward algorithm.
#pragma once

#include "kernels/model/numerics/table.hpp"

namespace tercet::model {
namespace numerics {

// `chances` starts as those of the first state, and `weights` is scratch of the same length.
// `transition` is stored by rows. The chances are rescaled at each step, so they do not underflow.
// A negative one gives NaN.
template <class T, class Item, class Emission>
TERCET_HD T forward_log_likelihood(int states, int steps, T* chances, T* weights,
                                   const Item* transition, const Emission& log_emission) {
  using Plain = decltype(plain(T()));
  Plain least(0.0);
  for (int k = 0; k < states; ++k) least = minimum(least, plain(chances[k]));
  for (int k = 0; k < states * states; ++k) least = minimum(least, plain(transition[k]));
  T total = select(least < -1e-12, inf - inf, 0.0);
  TERCET_UNROLL_SIZED
  for (int t = 0; t < steps; ++t) {
    // A state that cannot be reached must not set the scale.
    Plain top(-1e200);
    for (int k = 0; k < states; ++k) {
      const T own = log_emission(t, k);
      weights[k] = select(chances[k] == 0.0 || own == -inf, -inf, own);
      top = maximum(top, plain(weights[k]));
    }
    for (int k = 0; k < states; ++k) weights[k] = chances[k] * exp(weights[k] - top);
    T evidence = weights[0];
    for (int k = 1; k < states; ++k) evidence += weights[k];
    total += log(evidence) + top;
    const T scale = 1.0 / maximum(evidence, 1e-300);
    for (int k = 0; k < states; ++k) {
      T chance = weights[0] * transition[k];
      for (int from = 1; from < states; ++from)
        chance += weights[from] * transition[from * states + k];
      chances[k] = chance * scale;
    }
  }
  return total;
}

// NaN passes, since it is reported with its point.
template <class Item>
TERCET_HD void require_sum_of_one([[maybe_unused]] const Item* chances, [[maybe_unused]] int count,
                                  [[maybe_unused]] const char* what, [[maybe_unused]] int line) {
  if constexpr (is_same<decltype(raw(*chances)), double>) {
    double total = 0;
    for (int k = 0; k < count; ++k) total += raw(chances[k]);
    require(!(fabs(total - 1) > 1e-6), what, line);
  }
}

}  // namespace numerics

// `initial` has the chances of the first state, and transition(i, j) is that of going from i to j.
// log_emission(t, k) is the log density of observation t in state k.
template <class Context, Operand Initial, class Transition, class Emission>
TERCET_HD typename Context::Real hmm_log_density(Context& m, int states, int steps,
                                                 const Initial& initial,
                                                 const Transition& transition,
                                                 const Emission& log_emission,
                                                 int line = TERCET_CALLING_LINE) {
  require(states > 0 && states <= 1000, "a hidden Markov model has from 1 to 1,000 states", line);
  require(!Vector<Initial> || common_size(line, initial) == states,
          "a hidden Markov model needs one initial chance for each state", line);
  const auto* table =
      numerics::fill_table<decltype(0.0 + transition(0, 0))>(m, states * states, [&](auto* items) {
        for (int i = 0; i < states; ++i) {
          for (int j = 0; j < states; ++j) items[i * states + j] = transition(i, j);
          numerics::require_sum_of_one(items + i * states, states,
                                       "the chances transition(i, j) must sum to 1 over j", line);
        }
      });
  const auto work = m.array(2 * states);
  if (work.size() == 0) return inf - inf;
  for (int k = 0; k < states; ++k) work[k] = element(initial, k);
  numerics::require_sum_of_one(work.items, states, "the initial chances must sum to 1", line);
  return numerics::forward_log_likelihood(states, steps, work.items, work.items + states, table,
                                          log_emission);
}

}  // namespace tercet::model
