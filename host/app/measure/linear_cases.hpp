// The linear models on which Beraha, Falco and Guglielmi (2021) compare JAGS, Stan and NIMBLE.
#pragma once

#include <vector>

#include "host/models/setup.hpp"

namespace tercet {

struct LinearCase {
  linear::Family family;
  int rows;
  int coefficients;  // With the intercept.
  int zeros = 0;
  bool is_binary = false;

  std::string_view known_as() const;
};

std::vector<LinearCase> published_linear_cases();

// A request for the model `linear`, with the arrays X and y. X has the intercept's column.
ModelRequest simulate(const LinearCase& design, u64 seed);

}  // namespace tercet
