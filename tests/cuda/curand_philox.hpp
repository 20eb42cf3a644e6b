#pragma once

#include <array>

namespace tercet {

// cuRAND's generator, compiled for the host.
std::array<unsigned, 4> curand_philox(std::array<unsigned, 4> counter, std::array<unsigned, 2> key);

}  // namespace tercet
