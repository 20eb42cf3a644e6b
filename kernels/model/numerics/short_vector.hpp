// A vector whose elements are written out, so that the compiler knows its length.
#pragma once

#include "kernels/model/vector.hpp"

namespace tercet::model {

template <class Item, int n>
struct ShortVector {
  using IsVector = void;
  Item items[n];

  TERCET_HD static int size() { return n; }
  TERCET_HD Item operator[](Position i) const { return items[i.within(n)]; }
  TERCET_HD auto operator[](const Indices& indices) const { return gather(*this, indices); }
};

template <Scalar... Items>
TERCET_HD auto vector_of(const Items&... items) {
  using Item = decltype((0.0 + ... + items));
  return ShortVector<Item, sizeof...(items)>{{Item(items)...}};
}

}  // namespace tercet::model
