#pragma once

#include "host/samplers/context.hpp"
#include "host/stats/mixture/mixture.hpp"

namespace tercet {

// A nested run maps the posterior, and importance draws from a mixture fitted to it give the
// answer. `find_peaks` is asked for further components of that mixture, such as those of a period
// scan.
Result run_nested(RunContext& context, const std::function<Components()>& find_peaks);

}  // namespace tercet
