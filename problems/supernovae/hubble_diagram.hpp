#pragma once

#include "problems/fitted_curve.hpp"

namespace tercet {

// Distance moduli against redshift.
FittedCurve hubble_diagram(const Setup& setup, const RunRecord& run, const SavedTable& draws);

}  // namespace tercet
