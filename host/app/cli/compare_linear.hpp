#pragma once

#include "host/app/measure/comparison.hpp"
#include "host/app/run/summary.hpp"

namespace tercet {

// Runs the published grid of linear models. With `prints`, each case is shown as it ends.
Json compare_linear(const ComparisonPlan& plan, ThreadPool& pool, bool prints);

}  // namespace tercet
