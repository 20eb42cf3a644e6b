// The built-in models as batch functions.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "host/cpu/batch_function.hpp"
#include "problems/registry.hpp"

namespace tercet {

enum class Arithmetic { scalar, simd };

std::unique_ptr<BatchFunction> make_batch_function(const PreparedModel& prepared,
                                                   std::span<const Prior> priors,
                                                   Arithmetic arithmetic);

// Describes the SIMD in use, such as "avx2, 4 lanes".
std::string simd_description();

}  // namespace tercet
