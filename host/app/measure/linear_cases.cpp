#include "host/app/measure/linear_cases.hpp"

#include <cmath>

#include "kernels/random.hpp"

namespace tercet {

using linear::Family;

std::string_view LinearCase::known_as() const {
  if (family == Family::conjugate) return is_binary ? "LM-C Bin" : "LM-C";
  return family == Family::weak ? "LM-WI" : family == Family::flat ? "LM-NI" : "LM-L";
}

std::vector<LinearCase> published_linear_cases() {
  std::vector<LinearCase> cases;
  for (const auto& [family, is_binary] : {std::pair(Family::conjugate, false),
                                          {Family::conjugate, true},
                                          {Family::weak, false},
                                          {Family::flat, false}}) {
    for (const int rows : {100, 1000}) {
      for (const int size : {4, 16}) cases.push_back({family, rows, size, 0, is_binary});
    }
    if (family == Family::conjugate && !is_binary) cases.push_back({family, 2000, 30});
    if (family != Family::weak) cases.push_back({family, 30, 50, 0, is_binary});
  }
  for (const int rows : {100, 1000}) cases.push_back({Family::lasso, rows, 16});
  for (const int size : {30, 100}) {
    for (const int zeros : {2, size / 2, size - 2})
      cases.push_back({Family::lasso, 1000, size, zeros});
  }
  return cases;
}

ModelRequest simulate(const LinearCase& design, u64 seed) {
  Random random(seed, Purpose::simulation, 0, 0);
  const int size = design.coefficients;
  std::vector<double> beta(size);
  for (int j = 0; j < size - design.zeros; ++j) beta[j] = 14 * random.uniform() - 7;
  const double sigma = std::sqrt(design.family == Family::lasso ? 5 : 2 + 8 * random.uniform());
  DataArray x = {{}, 2, size};
  DataArray y;
  for (int i = 0; i < design.rows; ++i) {
    double& response = y.values.emplace_back(sigma * random.normal_pair().sine);
    for (int j = 0; j < size; ++j) {
      const double value = j == 0             ? 1
                           : design.is_binary ? std::floor(2 * random.uniform())
                                              : random.normal_pair().sine;
      response += beta[j] * x.values.emplace_back(value);
    }
  }
  ModelRequest request = {"linear"};
  request.linear.family = design.family;
  request.linear.no_intercept = true;
  request.arrays = std::make_shared<const std::map<std::string, DataArray>>(
      std::map<std::string, DataArray>{{"X", std::move(x)}, {"y", std::move(y)}});
  return request;
}

}  // namespace tercet
