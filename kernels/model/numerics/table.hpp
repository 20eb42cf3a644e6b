// Tables that a method fills: once if they depend on the data alone, or else at each point.
#pragma once

#include "kernels/model/functions.hpp"

namespace tercet::model::numerics {

// Calls fill(items) on `size` zeros, and returns them. They are doubles if Value is a constant, and
// otherwise the model's numbers.
template <class Value, class Context, class Fill>
TERCET_HD auto fill_table(Context& m, int size, const Fill& fill) {
  if constexpr (Constant<Value>) {
    // Only the declaring pass runs these functions, and its columns can still be written.
    const Column table = m.precompute(size, [](int /*i*/) { return 0.0; });
    m.precompute(1, [&](int /*i*/) {
      fill(const_cast<double*>(table.values));
      return 0.0;
    });
    return table.values;
  } else {
    const auto table = m.array(size);
    if (table.size() == size) fill(table.items);
    return static_cast<const typename Context::Real*>(table.items);
  }
}

}  // namespace tercet::model::numerics
