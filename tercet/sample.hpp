// Samples a model from your own program. See docs/guides/own-models.md.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "host/base/input_error.hpp"
#include "host/models/header/fast_program.hpp"
#include "host/models/header/model_data.hpp"
#include "host/models/header/scalar_program.hpp"
#include "host/stats/result.hpp"
#include "tercet/model.hpp"

namespace tercet {

struct Fit {
  std::vector<std::string> names;  // Of the result's marginals and draws.
  Result result;
  std::string summary;  // As summary.json.

  bool ok() const { return result.findings.empty(); }

  // Throws std::out_of_range for an unknown name.
  const Marginal& operator[](const std::string& name) const {
    return result.marginals.at(std::find(names.begin(), names.end(), name) - names.begin());
  }
};

// 0 threads are all cores.
Fit sample_program(const ScalarProgram& scalar, const FastProgram& fast,
                   std::map<std::string, DataArray> data, const Settings& settings, int threads);

// On the CPU, in the SIMD lanes that your compiler's flags allow. A model that branches on its
// parameters needs Value = double. Bad data or settings throw InputError.
template <class Model, int most_parameters = 256, class Value = Lanes>
Fit sample(std::map<std::string, DataArray> data, const Settings& settings = {}, int threads = 0) {
  return sample_program(
      model::scalar_program<Model>(),
      model::fast_program<Model, most_parameters, Value, model::Differentiation::reverse,
                          model::most_coefficients>(),
      std::move(data), settings, threads);
}

}  // namespace tercet
