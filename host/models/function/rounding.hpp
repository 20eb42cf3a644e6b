// Whether a user's function rounds to fewer bits than its posterior needs. Its answers are the
// evidence, since their type says nothing of what went before.
#pragma once

#include "host/models/function/user_function.hpp"
#include "host/models/setup.hpp"
#include "host/stats/result.hpp"

namespace tercet {

// Adds a finding or a note, and counts its calls as checks.
void judge_rounding(const UserFunction& function, const Setup& setup, Result& result);

}  // namespace tercet
