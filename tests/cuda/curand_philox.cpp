// Alone in its file, since cuRAND's header and Random123's clash.
#include "tests/cuda/curand_philox.hpp"

#include <vector_types.h>

#define QUALIFIERS static inline
#include <curand_philox4x32_x.h>

namespace tercet {

std::array<unsigned, 4> curand_philox(std::array<unsigned, 4> counter,
                                      std::array<unsigned, 2> key) {
  const uint4 words =
      curand_Philox4x32_10({counter[0], counter[1], counter[2], counter[3]}, {key[0], key[1]});
  return {words.x, words.y, words.z, words.w};
}

}  // namespace tercet
