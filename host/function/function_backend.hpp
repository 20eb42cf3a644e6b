#pragma once

#include <memory>

#include "host/backend.hpp"
#include "host/function/user_function.hpp"

namespace tercet {

// All pending points go to the function as one array, without those outside the priors. It counts
// the points that the function saw. The function must outlive it.
std::unique_ptr<Backend> make_function_backend(const UserFunction& function,
                                               std::vector<Prior> priors);

}  // namespace tercet
