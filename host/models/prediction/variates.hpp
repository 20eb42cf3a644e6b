// Random numbers from the distributions of the model language.
#pragma once

#include "host/models/prediction/law.hpp"
#include "kernels/random.hpp"

namespace tercet {

// NaN if the arguments are not valid.
double draw_from(const Law& law, Random& random);

}  // namespace tercet
