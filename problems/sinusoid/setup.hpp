#pragma once

#include "problems/problem.hpp"

namespace tercet {

Problem sinusoid_problem();

}  // namespace tercet
