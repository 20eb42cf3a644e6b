// What predictive draws say of each value, and how the observed ones compare with them.
#pragma once

#include "host/app/prediction/prediction.hpp"

namespace tercet {

// Of the finite draws.
struct Spread {
  double mean, sd, q05, q50, q95;
};

// A statistic of the observed values, beside the same statistic of each draw.
struct PredictiveCheck {
  std::string_view statistic;
  double observed;
  Spread simulated;
  double p_value;  // The share of the draws that exceed the observed. A tie counts half.
};

struct ResponseSummary {
  std::vector<Spread> spreads;  // Of each value.
  // These two need observed values.
  std::vector<PredictiveCheck> checks = {};
  double coverage = not_applicable;  // The share that lie within their 90% intervals.
};

std::vector<ResponseSummary> summarize_responses(const Prediction& prediction, ThreadPool& pool);

}  // namespace tercet
