// New data for a linear model, coded as the fitted ones were.
#pragma once

#include "host/models/linear/read_table.hpp"
#include "host/models/setup.hpp"

namespace tercet::linear {

// In the form of Dataset::given_rows, with NaN for a response that is not there. The codings are
// the response's, and then the predictors'. Throws InputError.
std::vector<double> read_new_rows(const ModelRequest& request, std::span<const Coding> codings,
                                  bool has_intercept, std::vector<std::string>& notes);

}  // namespace tercet::linear
