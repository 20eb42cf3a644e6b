// Which parameters the figures show, where a model has too many for all.
#pragma once

#include <string>
#include <vector>

#include "host/io/results/run_record.hpp"

namespace tercet {

struct ShownNames {
  std::vector<std::string> corner;
  std::vector<std::string> traces;  // The same and the worst mixed, or none without chains.

  const std::vector<std::string>& all() const { return traces.empty() ? corner : traces; }
};

// A wanted name may be that of a vector. Throws InputError.
ShownNames choose_shown(const RunRecord& run, const std::vector<std::string>& wanted);

}  // namespace tercet
