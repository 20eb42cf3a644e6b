// A likelihood that another language supplies, and that takes many points at once.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace tercet {

// Points are [point][parameter], with the fixed parameters. Only the thread of the run calls these.
struct UserFunction {
  std::vector<std::string> names;
  // As for --prior. Empty where `transform` makes the parameter from a quantile. None at all if the
  // function is the log posterior.
  std::vector<std::string> priors;
  std::vector<double> starts;  // For a log posterior.

  // Fills the gradients too, unless they are empty.
  std::function<void(std::span<const double> points, std::span<double> values,
                     std::span<double> gradients)>
      evaluate;
  bool has_gradient = false;
  std::function<void(std::span<double> points)> transform;
  std::function<bool()> is_single_precision;

  int size() const { return static_cast<int>(names.size()); }
};

inline constexpr int most_function_parameters = 10'000;

}  // namespace tercet
