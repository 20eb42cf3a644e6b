// Draws with known answers.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <random>
#include <vector>

#include "host/stats/modes.hpp"

namespace tercet::synthetic {

// The standard fixes its engines but not its distributions, so those are written out.
class Random {
 public:
  explicit Random(std::uint64_t seed = 1) : engine_(seed) {}

  double uniform() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }
  double uniform(double low, double high) { return low + (high - low) * uniform(); }
  double cauchy() { return std::tan(std::numbers::pi * (uniform() - 0.5)); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::mt19937_64 engine_;
};

// Stationary standard normal chains. Their tau is (1 + correlation) / (1 - correlation).
inline std::vector<double> autoregressive(int chains, int length, double correlation = 0) {
  Random random;
  std::vector<double> draws;
  for (int chain = 0; chain < chains; ++chain) {
    double x = random.normal();
    for (int t = 0; t < length; ++t) {
      x = correlation * x + std::sqrt(1 - correlation * correlation) * random.normal();
      draws.push_back(x);
    }
  }
  return draws;
}

using Point = std::vector<double>;

struct Cloud {
  std::vector<std::vector<double>> columns;
  std::vector<double> weights;

  void add(const Point& point) {
    columns.resize(point.size());
    for (std::size_t j = 0; j < point.size(); ++j) columns[j].push_back(point[j]);
  }
  void add(const Point& point, double weight) {
    add(point);
    weights.push_back(weight);
  }
  PointCloud view() const { return {{columns.begin(), columns.end()}, weights}; }
};

}  // namespace tercet::synthetic
