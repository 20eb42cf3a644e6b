// A likelihood that another language supplies, and that takes many points at once.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cuda/gpu.hpp"

namespace tercet {

class TracedLikelihood;

// Numbers with no gaps between them, which another library has finished writing on a GPU.
struct ForeignArray {
  const void* values = nullptr;
  bool is_single = false;  // They are floats, not doubles.
  std::shared_ptr<void> owner = {};
};

struct GpuAnswer {
  ForeignArray values;
  ForeignArray gradients;
};

// What its calls so far have shown.
struct CallProfile {
  i64 batch_size;         // The most points in one call.
  bool wants_few_shapes;  // It compiles again for each number of points.
  bool answers_on_gpu;
};

// Fills [point][value], from points that any transform has been applied to.
using ValuesAtPoints =
    std::function<void(std::span<const double> points, std::span<double> values)>;

// What is computed from the draws, and plays no part in sampling.
struct Quantities {
  std::vector<std::string> names;  // Of the derived quantities and blobs.
  ValuesAtPoints derive;
  std::size_t observations = 0;
  ValuesAtPoints pointwise;
  // Remarks on them, given the names of those that are not finite at every draw.
  std::function<std::vector<std::string>(const std::vector<std::string>& undefined)> notes;
  // Of the likelihood, for the sake of its blobs: to find them before the run, and afterwards.
  u64 first_calls = 0;
  std::function<u64()> later_calls;
};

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
  // If `transform` interpolates: the slow original, whose bits saved runs know the function by.
  std::function<void(std::span<double> points)> exact_transform;
  std::function<bool()> is_single_precision;

  // Only once `evaluate` has been called. The points are lent until it returns. Throws DeviceError
  // if the function cannot work on that device.
  std::function<GpuAnswer(double* points, i64 count, DlDevice device, bool with_gradient)>
      evaluate_on_gpu;
  std::function<CallProfile()> call_profile;
  // Whether its language has a library loaded that could compute on a GPU.
  std::function<bool()> has_gpu_library;
  bool is_vectorized = false;
  bool has_pool = false;

  // If set, samplers call it in place of the function and the transform, whose results are its
  // outputs.
  std::shared_ptr<const TracedLikelihood> traced;
  std::string note;  // On why it is not traced.
  Quantities quantities;
  // It calls the functions, which is left until the run can be stopped.
  std::function<Quantities()> find_quantities;

  // Why no GPU can run it, or nothing.
  std::string gpu_obstacle() const {
    if (!is_vectorized) return "a function must be vectorised to take its points on a GPU";
    if (has_pool) return "a pool cannot share points that lie on a GPU";
    return transform ? "a prior transform, or a prior that only SciPy has, runs on the host" : "";
  }

  int size() const { return static_cast<int>(names.size()); }
};

inline constexpr int most_function_parameters = 10'000;

}  // namespace tercet
