// The priors of a linear model, from and to text.
#pragma once

#include <span>

#include "host/models/linear/regression.hpp"

namespace tercet {

// Each text is NAME=PRIOR. Throws InputError.
linear::PriorChoices parse_linear_priors(std::span<const std::string> texts, linear::Family family);

std::vector<std::pair<std::string, std::string>> state_priors(const linear::Regression& model,
                                                              const linear::PriorChoices& choices);

}  // namespace tercet
