#pragma once

#include "problems/fitted_curve.hpp"
#include "problems/problem.hpp"

namespace tercet {

// Distance moduli against redshift.
FittedCurve hubble_diagram(const Setup& setup, const RunRecord& run, const SavedTable& draws);

RowTerms supernova_terms(const Setup& setup);
RowMeans supernova_means(const Setup& setup, const Columns& rows);

}  // namespace tercet
