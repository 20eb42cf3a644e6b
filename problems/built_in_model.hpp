#pragma once

#include "host/models/model.hpp"
#include "problems/sinusoid/sine_fit.hpp"

namespace tercet {

// Of a set-up with `data` and `prepared`. A period search may know of a peak outside its range.
std::shared_ptr<const Likelihood> built_in_likelihood(std::optional<SinePeak> outside = {});

}  // namespace tercet
