// Simulates a fitted model's observations, for its own data or for new ones.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "host/base/priors.hpp"
#include "host/base/refuse.hpp"
#include "kernels/random.hpp"

namespace tercet {

// Observations that go by one name.
struct Response {
  std::string name;
  std::vector<int> rows;  // Their numbers in the data, from 1.
  int width = 0;          // Of a matrix, whose values go row after row. 0 for a vector.
  bool is_whole = false;
  std::vector<double> observed = {};  // Empty if the data lack them. NaN where one is missing.
  // What a check sets against the draws, if not those: a censored value is completed.
  std::vector<double> completed = {};

  std::size_t size() const { return rows.size() * std::max(width, 1); }
  const std::vector<double>& compared() const { return completed.empty() ? observed : completed; }
};

// Some draws, each with its own random numbers. Both arrays go draw after draw.
struct DrawBlock {
  const double* points;  // The columns of the run's draws.
  std::span<Random> randoms;
  double* values;  // All responses in turn.
};

// Fills a point from the prior, and returns the log of its weight, less any constant.
using PriorSampler = std::function<double(Random& random, double* point)>;

// Its functions are thread-safe, and throw InputError.
struct Predictor {
  std::vector<Response> responses;
  std::vector<std::string> notes;
  std::function<void(const DrawBlock&)> simulate;
  std::function<PriorSampler()> prior;
};

// A vector with the rows 1 to `size`.
inline Response response_of(std::string name, std::size_t size, std::vector<double> observed) {
  Response response = {std::move(name), std::vector<int>(size), 0, false, std::move(observed)};
  for (std::size_t i = 0; i < size; ++i) response.rows[i] = static_cast<int>(i + 1);
  return response;
}

[[noreturn]] inline void refuse_improper(const std::string& name) {
  refuse("the prior of {} is flat without end, so it has no draws. Fit with a proper prior.", name);
}

[[noreturn]] inline void refuse_other_data(const std::string& source) {
  refuse("{} does not hold the data that the run fitted. Give those with --fitted, or run again.",
         source == "<data>" ? "the table" : source);
}

}  // namespace tercet
