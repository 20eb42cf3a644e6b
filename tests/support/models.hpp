// The built-in models, for tests that hold for all of them.
#pragma once

#include <string>
#include <vector>

#include "host/app/run/set_up.hpp"
#include "host/models/setup.hpp"
#include "kernels/job.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {

inline constexpr Space all_spaces[] = {Space::unit, Space::natural, Space::unconstrained,
                                       Space::collapsed};

inline ModelRequest request_for(const std::string& model, std::vector<std::string> priors = {}) {
  ModelRequest request{};
  request.model = model;
  request.priors = std::move(priors);
  return request;
}

// The reference problem, with a prior for each parameter that it fixes.
inline Setup with_all_free(const std::string& model) {
  std::vector<std::string> priors;
  for (const Parameter& parameter : set_up(request_for(model)).parameters) {
    if (parameter.prior.is_free()) continue;
    const double value = parameter.prior.center;
    priors.push_back(parameter.name + "=uniform(" + std::to_string(value) + "," +
                     std::to_string(value + 0.5) + ")");
  }
  return set_up(request_for(model, priors));
}

// Each model as it comes and with all parameters free, and then the other kinds of prior.
inline std::vector<Setup> varied_setups() {
  std::vector<Setup> setups;
  for (const std::string& model : models_or_all({})) {
    setups.push_back(set_up(request_for(model)));
    setups.push_back(with_all_free(model));
  }
  setups.push_back(set_up(request_for(
      "wcdm", {"Om=loguniform(0.1,0.9)", "w=truncnormal(-1,0.3,-2,0)", "H0=lognormal(4.2,0.1)"})));
  setups.push_back(set_up(request_for(
      "sinusoid", {"a=1.5", "b=normal(0,2)", "offset=normal(1,1)", "jitter=halfnormal(1)"})));
  return setups;
}

inline std::string label_of(const Setup& setup) {
  std::string label = setup.request.model;
  for (const std::string& prior : setup.request.priors) label += " " + prior;
  return label;
}

}  // namespace tercet
