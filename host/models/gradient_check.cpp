#include "host/models/gradient_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/base/evaluations.hpp"
#include "host/base/input_error.hpp"

namespace tercet {
namespace {

constexpr int points = 6;
constexpr int most_coordinates = 24;
constexpr double step = 1e-5;
// The point itself, then a step and two steps to each side.
constexpr double offsets[] = {0, step, -step, 2 * step, -2 * step};
constexpr int per_point = std::size(offsets);

// A vague prior can reach values whose powers overflow.
bool is_near_overflow(const Target& target, const double* point) {
  return std::ranges::any_of(target.parameters, [&](const Parameter& parameter) {
    const double value = value_at(parameter.prior, Space::unconstrained, *point++);
    return std::abs(std::log10(std::abs(value))) > 50;
  });
}

void check_coordinate(const Target& target, int i, Evaluations& at, Backend& backend) {
  for (int k = 0; k < at.count; ++k) {
    at.draw_from_prior(target, k, Random(0, Purpose::start, k / per_point, 0));
    at.point(k)[i] += offsets[k % per_point];
  }
  at.run_on(backend);
  int informative = 0;
  int wrong = 0;
  bool is_finite = true;
  std::string example;
  for (int k = 0; k < at.count; k += per_point) {
    const double near = (at.log_density(k + 1) - at.log_density(k + 2)) / (2 * step);
    const double far = (at.log_density(k + 3) - at.log_density(k + 4)) / (4 * step);
    const double noise =
        10 * std::abs(near - far) + 1e-13 * std::abs(at.log_density(k)) / step + 1e-6;
    const double given = at.extras_of(k)[i];
    if (!std::isfinite(near + far) || noise > 0.1 * std::max(std::abs(near), std::abs(given)))
      continue;
    if (!std::isfinite(given) && is_near_overflow(target, at.point(k))) continue;
    ++informative;
    if (std::abs(given - near) <= noise + 1e-4 * std::abs(near)) continue;
    ++wrong;
    is_finite = std::isfinite(given);
    example = fmt::format("{:.6g}, where finite differences give {:.6g}", given, near);
  }
  if (wrong < 2 || 2 * wrong <= informative) return;
  if (!is_finite) {
    throw InputError(fmt::format(
        "the model's gradient by {} is not finite at draws from the priors. It overflows, or has a "
        "root or power at 0. Narrow the priors, or rewrite that part.",
        target.parameters[i].name));
  }
  throw InputError(fmt::format(
      "the model's gradient by {} is wrong: {}. Check each with_slopes() and plain(), and that a "
      "function given to observe() changes nothing outside itself.",
      target.parameters[i].name, example));
}

}  // namespace

void require_true_gradient(const Target& target, Backend& backend) {
  Evaluations at(target, Space::unconstrained, points * per_point);
  // Every scalar, and of a long vector some elements.
  const int stride = 1 + target.dim() / most_coordinates;
  try {
    for (int i = 0; i < target.dim(); ++i) {
      const std::string& name = target.parameters[i].name;
      if (i % stride == 0 || name.find('[') == name.npos || name.find("[1]") != name.npos)
        check_coordinate(target, i, at, backend);
    }
  } catch (const ModelFault&) {
    // The run will meet it too, and name the point.
  }
}

}  // namespace tercet
