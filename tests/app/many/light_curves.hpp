// Simulated light curves, with truths drawn from the priors in `curve_priors`.
#pragma once

#include <fmt/core.h>

#include <array>
#include <cmath>
#include <numbers>
#include <random>
#include <string>

#include "tests/app/cli/program.hpp"

namespace tercet {

inline const std::string curve_priors =
    " --prior 'f=uniform(0.05,1)' --prior 'a=uniform(-2,2)' --prior 'b=uniform(-2,2)'"
    " --prior offset=0 --prior jitter=0";

struct LightCurve {
  std::array<double, 3> truth;  // f, a and b.
  std::string rows;             // Each is the prefix, t, y and y_err.
};

// Times run from -20 to 20, so that t0 is 0.
inline LightCurve light_curve(int seed, const std::string& prefix = "") {
  std::mt19937_64 engine(seed);
  const auto between = [&](double low, double high) {
    return std::uniform_real_distribution(low, high)(engine);
  };
  LightCurve curve = {{between(0.05, 1), between(-2, 2), between(-2, 2)}, ""};
  const auto [f, a, b] = curve.truth;
  for (int k = 0; k < 30; ++k) {
    const double t = k < 2 ? 40 * k - 20 : between(-20, 20);
    const double phase = 2 * std::numbers::pi * f * t;
    const double y = a * std::sin(phase) + b * std::cos(phase) + std::normal_distribution()(engine);
    curve.rows += fmt::format("{}{},{},1\n", prefix, t, y);
  }
  return curve;
}

// With the labels s0, s1 and on in the column `star`.
inline std::string survey_table(int count) {
  std::string text = "star,t,y,y_err\n";
  for (int k = 0; k < count; ++k) text += light_curve(k, fmt::format("s{},", k)).rows;
  return text;
}

inline const std::string fit_survey = "run sinusoid --data all.csv --group-by star" + curve_priors;

}  // namespace tercet
