// The sums of x[t] x[t + lag] over the deviations of all halves.
#pragma once

#include <vector>

#include "host/stats/half_chains.hpp"

namespace tercet::diagnostics {

// Queues the products into the device's memory, without waiting. `lags` is a multiple of
// LaggedProducts::terms.
void queue_lagged_products(const HalfChains& halves, i64 first_lag, i64 lags, double* products);

// Appends those of some further lags, since chains that mix well need only the first few.
// `likely_lags` guesses how many will be asked for, which only chooses the method.
void extend_lagged_products(const HalfChains& halves, i64 likely_lags,
                            std::vector<double>& products);

}  // namespace tercet::diagnostics
