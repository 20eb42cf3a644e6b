#pragma once

#include "host/run/likelihood.hpp"

namespace tercet {

// Of a set-up with `data` and `prepared`.
std::shared_ptr<const Likelihood> built_in_likelihood();

}  // namespace tercet
