// Posteriors with known answers, each of a kind on which some sampler has gone wrong.
#pragma once

#include <numbers>

#include "tests/samplers/function_posterior.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {

struct HardCase {
  std::string name;
  FunctionPosterior posterior;
  Exact exact;
};

inline std::ostream& operator<<(std::ostream& out, const HardCase& hard) {
  return out << hard.name;
}

inline std::string error_of(const FunctionPosterior& posterior, const Settings& settings) {
  try {
    posterior.sample(settings);
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

inline std::vector<Prior> box(int dim, double low, double high) {
  return std::vector(dim, uniform(low, high));
}

inline HardCase plateau() {
  const auto value = [](const double* x) { return std::hypot(x[0], x[1]) < 1 ? std::log(10) : 0; };
  // The second moment of x is 108 over the box, and pi / 4 over the circle.
  const double pi = std::numbers::pi;
  const double sd = std::sqrt((108 + 9 * pi / 4) / (36 + 9 * pi));
  return {
      "Plateau", {box(2, -3, 3), piecewise_flat(2, value)}, {0.57964, {{0, 0, sd}, {1, 0, sd}}}};
}

inline HardCase flat_likelihood() {
  return {"Flat",
          {{uniform(2, 5), normal(1, 3)}, piecewise_flat(2, [](const double*) { return 0.0; })},
          {0, {{0, 3.5, std::sqrt(0.75)}, {1, 1, 3}}, {1}}};
}

inline HardCase mostly_excluded() {
  const auto log_like = [unit = normal_density({0, 0}, {1, 1})](const double* x, double* gradient) {
    const double inside = unit(x, gradient) + 2 * half_log_two_pi;
    return std::hypot(x[0], x[1]) < 5 ? inside : -infinity();
  };
  const double sd = std::sqrt(1 - 12.5 / std::expm1(12.5));
  return {"MostlyExcluded", {box(2, -50, 50), log_like}, {-7.37247, {{0, 0, sd}}, {1}}};
}

inline HardCase narrow() {
  return {"Narrow", {box(1, 0, 1), normal_density({0.7}, {1e-9})}, {0, {{0, 0.7, 1e-9}}, {1}}};
}

inline HardCase needle_on_a_floor() {
  const auto floor = piecewise_flat(1, [](const double*) { return 0.0; });
  const double mean = 0.99 * 0.7 + 0.01 * 0.5;
  const double sd = std::sqrt(0.99 * (0.49 + 9e-10) + 0.01 / 3 - mean * mean);
  return {"NeedleOnAFloor",
          {box(1, 0, 1), mix(1, 1, floor, 99, normal_density({0.7}, {3e-5}))},
          {4.60517, {{0, mean, sd}}}};
}

inline HardCase offset(const std::string& name, double constant) {
  const auto log_like = [=, unit = normal_density({0, 0}, {1, 1})](const double* x,
                                                                   double* gradient) {
    return unit(x, gradient) + constant;
  };
  return {name, {box(2, -10, 10), log_like}, {constant - 5.99146, {{0, 0, 1}, {1, 0, 1}}, {1}}};
}

inline HardCase units(const std::vector<double>& sds) {
  HardCase hard = {"Units", {{}, normal_density({0, 0, 0}, sds)}, {-8.98720, {}, {1}}};
  for (const double sd : sds) {
    hard.exact.moments.push_back({static_cast<int>(hard.posterior.priors.size()), 0, sd});
    hard.posterior.priors.push_back(uniform(-10 * sd, 10 * sd));
  }
  return hard;
}

inline HardCase angle() {
  const auto log_like = [](const double* x, double* gradient) {
    if (gradient != nullptr) gradient[0] = -4 * std::sin(x[0]);
    return 4 * std::cos(x[0]);
  };
  // The variance of a von Mises distribution on (-pi, pi), from its Fourier series.
  double variance = std::numbers::pi * std::numbers::pi / 3;
  for (int k = 1; k < 30; ++k)
    variance += 4 * std::pow(-1, k) * std::cyl_bessel_i(k, 4) / std::cyl_bessel_i(0, 4) / (k * k);
  return {
      "Angle", {{periodic(0, two_pi)}, log_like}, {2.42497, {{0, 0, std::sqrt(variance)}}, {1}}};
}

inline HardCase unequal_modes() {
  return {"UnequalModes",
          {box(2, -10, 10), mix(2, 0.9, normal_density({-4, 0}, {0.3, 0.3}), 0.1,
                                normal_density({4, 0}, {0.03, 0.03}))},
          {-5.99146, {{0, -3.2, std::sqrt(5.76 + 0.081 + 0.00009)}}, {0.9, 0.1}}};
}

inline HardCase egg_box() {
  const auto log_like = [](const double* x, double* gradient) {
    const double base = 2 + std::cos(x[0] / 2) * std::cos(x[1] / 2);
    const double power = base * base * base * base;
    for (int i = 0; gradient != nullptr && i < 2; ++i)
      gradient[i] = -2.5 * power * std::sin(x[i] / 2) * std::cos(x[1 - i] / 2);
    return power * base;
  };
  // Eight whole peaks, eight halves on the sides and two quarters in the corners.
  std::vector<double> weights(8, 0.08);
  weights.resize(16, 0.04);
  weights.resize(18, 0.02);
  return {"EggBox", {box(2, 0, 5 * two_pi), log_like}, {235.85594, {}, weights}};
}

inline HardCase shells(int dim, double log_z) {
  const auto shell = [dim](double center) -> LogLikelihood {
    return [=](const double* x, double* gradient) {
      double radius2 = center * (center - 2 * x[0]);
      for (int i = 0; i < dim; ++i) radius2 += x[i] * x[i];
      const double radius = std::sqrt(std::max(radius2, 1e-300));
      const double standard = (radius - 2) / 0.1;
      for (int i = 0; gradient != nullptr && i < dim; ++i)
        gradient[i] = -standard / 0.1 * (x[i] - (i == 0 ? center : 0)) / radius;
      return -0.5 * standard * standard - half_log_two_pi - std::log(0.1);
    };
  };
  return {"Shells" + std::to_string(dim),
          {box(dim, -6, 6), mix(dim, 1, shell(-3.5), 1, shell(3.5))},
          {log_z, {}, {0.5, 0.5}}};
}

// The nine x are normal with sd exp(v / 2). That density stands in the likelihood, over a box so
// wide that it cuts off less than 1e-6, and the box's volume is given back.
inline HardCase funnel() {
  constexpr double reach = 1e4;
  const auto log_like = [](const double* x, double* gradient) {
    const double precision = std::exp(-x[0]);
    double squares = 0;
    for (int i = 1; i < 10; ++i) {
      squares += precision * x[i] * x[i];
      if (gradient != nullptr) gradient[i] = -precision * x[i];
    }
    if (gradient != nullptr) gradient[0] = 0.5 * squares - 4.5;
    return -0.5 * squares - 4.5 * x[0] + 9 * (std::log(2 * reach) - half_log_two_pi);
  };
  std::vector<Prior> priors = box(10, -reach, reach);
  priors[0] = normal(0, 3);
  return {"Funnel", {priors, log_like}, {0, {{0, 0, 3}}}};
}

inline HardCase julian_dates() {
  constexpr double date = 2460000.123456;
  const auto log_like = [](const double* x, double* gradient) {
    double sum = 0;
    double slope = 0;
    for (int k = 0; k < 100; ++k) {
      const double standard = (date - x[0]) / 1e-4;
      sum -= 0.5 * standard * standard;
      slope += standard / 1e-4;
    }
    if (gradient != nullptr) gradient[0] = slope;
    return sum;
  };
  return {"JulianDates",
          {box(1, date - 1, date + 1), log_like},
          {half_log_two_pi + std::log(1e-5 / 2), {{0, date, 1e-5}}, {1}}};
}

inline std::vector<HardCase> hard_cases() {
  return {plateau(),
          flat_likelihood(),
          mostly_excluded(),
          narrow(),
          needle_on_a_floor(),
          offset("OffsetUp", 1e9),
          offset("OffsetDown", -1e9),
          units({1e-12, 1, 1e12}),
          angle(),
          unequal_modes(),
          egg_box(),
          shells(2, -1.74564),
          shells(10, -14.59049),
          shells(30, -60.12777),
          funnel(),
          julian_dates()};
}

}  // namespace tercet
