// Whether supernovae suit the default priors and distance scale.
#pragma once

#include "problems/fit_review.hpp"

namespace tercet {

// It changes no default.
Review finish_supernovae(Setup& setup, const Data& data);

// If it has a column that the user did not assign to z_hel.
std::optional<Setup> without_z_hel(const Setup& setup, const Data& data);

}  // namespace tercet
