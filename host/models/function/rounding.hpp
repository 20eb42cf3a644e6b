// Whether a user's function rounds to fewer bits than its posterior needs. Its answers are the
// evidence, since their type says nothing of what went before.
#pragma once

#include "host/models/function/user_function.hpp"
#include "host/models/setup.hpp"
#include "host/stats/result.hpp"

namespace tercet {

inline constexpr std::string_view double_precision_advice =
    "Compute in float64, in a prior transform too. In JAX, call "
    "jax.config.update('jax_enable_x64', True) first; in PyTorch, "
    "torch.set_default_dtype(torch.float64).";

// Adds a finding or a note, and counts its calls as checks.
void judge_rounding(const UserFunction& function, const Setup& setup, Result& result);

}  // namespace tercet
