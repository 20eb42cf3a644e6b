#include "problems/problem.hpp"
#include "problems/sinusoid/setup.hpp"
#include "problems/supernovae/setup.hpp"

namespace tercet {

std::span<const Problem> built_in_problems() {
  static const std::vector<Problem> problems = {lcdm_problem(), wcdm_problem(), sinusoid_problem()};
  return problems;
}

}  // namespace tercet
