#pragma once

#include "problems/problem.hpp"

namespace tercet {

Problem lcdm_problem();
Problem wcdm_problem();

}  // namespace tercet
