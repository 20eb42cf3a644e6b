// Turns a nested run into honest evidence: fits a mixture to it, freezes that, and draws afresh.
//
// A posterior is a mixture of uniform densities on its likelihood's level sets, and the clusters
// of the live points describe just those sets. They become the components, and pilot draws
// correct their weights, so the drift of head-counts between modes does not reach the answer.
#pragma once

#include "host/samplers/nested/descent.hpp"

namespace tercet {

struct ImportanceSample {
  WeightedPoints sample;
  int components = 0;
  double pareto_k = 0;
};

ImportanceSample draw_by_importance(RunContext& context, const Descent& descent);

}  // namespace tercet
