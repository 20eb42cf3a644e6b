#pragma once

#include <memory>

#include "host/models/function/user_function.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// With `identify` it spends a few calls on a hash of the function's values, by which a saved run
// knows it again. Throws InputError.
Setup set_up(const ModelRequest& request, const std::shared_ptr<const UserFunction>& function,
             bool identify);

// Always the same ones, as [point][parameter] before any transform. Throws InputError.
std::vector<double> prior_draws(const UserFunction& function, int count);

}  // namespace tercet
