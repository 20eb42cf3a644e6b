// A saved run of the sinusoid: its harmonics, its period, and its data folded on that period.
#pragma once

#include "problems/fitted_curve.hpp"
#include "problems/problem.hpp"

namespace tercet {

// Harmonic k has the amplitude ak, which has a prior whether it is free or fixed.
void recall_harmonics(const RunRecord& run, ModelRequest& request);

// 1 / f at the heaviest mode, with the sd of f carried over to first order.
Estimate period_of_first_mode(const RunRecord& run);

// On the heaviest peak, which need not hold the best fit.
FittedCurve folded_curve(const Setup& setup, const RunRecord& run, const SavedTable& draws);

// `errors` are those of the rows, without the jitter.
RowTerms sinusoid_terms(const Setup& setup, const std::vector<double>& errors);

}  // namespace tercet
