#pragma once

#include "kernels/model/functions.hpp"

namespace tercet::model {

// v[index], where the index is a whole-number parameter. It is NaN if there is no such element.
template <Vector A, Scalar Index>
TERCET_HD auto pick(const A& v, const Index& index) {
  decltype(wider(element(v, 0), index)) picked = inf - inf;
  for (int i = 0; i < v.size(); ++i) picked = select(index == i, element(v, i), picked);
  return picked;
}

}  // namespace tercet::model
