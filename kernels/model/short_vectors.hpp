// Vectors that a model writes out, and their elements by a whole-number parameter.
#pragma once

#include "kernels/model/linear_rows.hpp"

namespace tercet::model {

template <Scalar... A>
TERCET_HD auto vector_of(const A&... items) {
  using Item = decltype(widest(items...));
  struct Items {
    Item all[sizeof...(A)];
  };
  return lazy(sizeof...(A), [items = Items{{Item(items)...}}](int i) { return items.all[i]; });
}

// v[index], where the index is a parameter. It is NaN if there is no such element.
template <Vector A, Scalar Index>
TERCET_HD auto pick(const A& v, const Index& index) {
  decltype(wider(element(v, 0), index)) picked = inf - inf;
  for (int i = 0; i < v.size(); ++i) picked = select(index == i, element(v, i), picked);
  return picked;
}

}  // namespace tercet::model
