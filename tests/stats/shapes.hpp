// Posteriors whose number of modes is known.
#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include "tests/stats/synthetic.hpp"

namespace tercet::synthetic {

struct Shape {
  std::string name;
  int modes = 1;
  std::function<Cloud(Random&)> draw;
};

inline Shape independent(const std::string& name, int modes, int count,
                         const std::function<Point(Random&)>& point) {
  return {name, modes, [=](Random& random) {
            Cloud cloud;
            for (int i = 0; i < count; ++i) cloud.add(point(random));
            return cloud;
          }};
}

inline Point normal_point(Random& random, int dimension) {
  Point point(dimension);
  for (double& x : point) x = random.normal();
  return point;
}

inline Point shell(Random& random, int dimension, double thickness, double center) {
  Point point = normal_point(random, dimension);
  double squares = 0;
  for (const double x : point) squares += x * x;
  const double radius = 2 + thickness * random.normal();
  for (double& x : point) x *= radius / std::sqrt(squares);
  point[0] += center;
  return point;
}

inline double either(Random& random, double size) { return random.uniform() < 0.5 ? -size : size; }

// Random-walk Metropolis in two dimensions. Chain c starts at (c * spacing, 0).
inline Shape metropolis(const std::string& name, int modes, int chains, double spacing, double step,
                        double (*log_density)(double, double)) {
  return {name, modes, [=](Random& random) {
            Cloud cloud;
            for (int chain = 0; chain < chains; ++chain) {
              Point at{chain * spacing, 0};
              for (int t = 0; t < 40000 / chains; ++t) {
                const Point to{at[0] + step * random.normal(), at[1] + step * random.normal()};
                const double gain = log_density(to[0], to[1]) - log_density(at[0], at[1]);
                if (std::log(random.uniform()) < gain) at = to;
                cloud.add(at);
              }
            }
            return cloud;
          }};
}

inline constexpr std::array alias_frequencies{0.62, 1.62, 0.38, 2.62};
inline constexpr std::array alias_weights{0.8896, 0.0905, 0.0188, 0.0011};

inline Point alias_point(Random& random, std::size_t alias) {
  return {alias_frequencies[alias] + 0.001 * random.normal(), 1 + 0.1 * random.normal(),
          0.5 + 0.1 * random.normal()};
}

inline Point period_search(Random& random) {
  std::size_t alias = 0;
  for (double u = random.uniform(); alias < 3 && u > alias_weights[alias]; ++alias) {
    u -= alias_weights[alias];
  }
  return alias_point(random, alias);
}

// The proposal visits the aliases in turn, and the prior with every twentieth draw.
inline Cloud weighted_period_search(Random& random) {
  Cloud cloud;
  for (int i = 0; i < 50000; ++i) {
    if (i % 20 == 0) {
      cloud.add({random.uniform(0, 3), random.uniform(-5, 5), random.uniform(-5, 5)},
                std::exp(-random.uniform(15, 60)));
    }
    cloud.add(alias_point(random, i % 4), alias_weights[i % 4] * random.uniform(0.5, 1.5));
  }
  return cloud;
}

inline Point egg_box(Random& random) {
  constexpr double period = 2 * std::numbers::pi;
  while (true) {
    const double column = std::floor(random.uniform(0, 6));
    const double row = std::floor(random.uniform(0, 6));
    Point point{period * column + 0.1 * random.normal(), period * row + 0.1 * random.normal()};
    const auto inside = [&](double x) { return x > 0 && x < 5 * period; };
    if (std::fmod(column + row, 2) == 0 && inside(point[0]) && inside(point[1])) return point;
  }
}

// Two unit normals whose centres differ by `gap` in every parameter.
inline Point diagonal_pair(Random& random, int dimension, double gap) {
  Point point = normal_point(random, dimension);
  const double center = either(random, gap / 2);
  for (double& x : point) x += center;
  return point;
}

// Importance sampling from a box fills the valley with light points.
inline Cloud weighted_unequal_pair(Random& random) {
  Cloud cloud;
  for (int i = 0; i < 50000; ++i) {
    const double x = random.uniform(-4, 4);
    cloud.add({x, random.normal()}, 3 * std::exp(-std::pow((x + 1) / 0.3, 2) / 2) +
                                        std::exp(-std::pow((x - 1) / 0.03, 2) / 2));
  }
  return cloud;
}

inline Cloud correlated_grid(Random& /*random*/) {
  Cloud cloud;
  for (int i = -60; i <= 60; ++i) {
    for (int j = -60; j <= 60; ++j) {
      cloud.add({0.1 * i, 0.1 * j}, std::exp(-(i * i + j * j - 1.8 * i * j) / 100));
    }
  }
  return cloud;
}

inline std::vector<Shape> unimodal_shapes(int count) {
  return {
      independent("normal", 1, count, [](Random& r) { return normal_point(r, 3); }),
      independent("normal_200d", 1, count / 10, [](Random& r) { return normal_point(r, 200); }),
      independent("banana", 1, count,
                  [](Random& r) {
                    const double x = r.normal();
                    return Point{x, x * x + 0.01 * r.normal()};
                  }),
      independent("cauchy", 1, count,
                  [](Random& r) {
                    return Point{r.cauchy(), r.cauchy()};
                  }),
      independent("funnel", 1, count,
                  [](Random& r) {
                    Point point = normal_point(r, 10);
                    point[0] *= 3;
                    for (int j = 1; j < 10; ++j) point[j] *= std::exp(point[0] / 2);
                    return point;
                  }),
      independent("box", 1, count,
                  [](Random& r) {
                    return Point{r.uniform(), r.uniform()};
                  }),
      independent("ring", 1, count, [](Random& r) { return shell(r, 2, 0.1, 0); }),
      independent("thin_ring", 1, count, [](Random& r) { return shell(r, 2, 1e-6, 0); }),
      independent("needle", 1, count,
                  [](Random& r) {
                    if (r.uniform() < 0.5) return Point{r.uniform(), r.uniform()};
                    return Point{0.7 + 1e-6 * r.normal(), 0.2 + 1e-6 * r.normal()};
                  }),
      independent("log_normal", 1, count,
                  [](Random& r) {
                    return Point{std::exp(10 * r.normal()), std::exp(r.normal())};
                  }),
      independent("collinear_and_constant", 1, count,
                  [](Random& r) {
                    const double x = r.normal();
                    return Point{x, 3 * x + 1, 7};
                  }),
      independent("julian_date", 1, count,
                  [](Random& r) {
                    return Point{2460000.123456 + 1e-5 * r.normal(), r.normal()};
                  }),
      {"grid", 1, correlated_grid},
      metropolis("mostly_rejected", 1, 4, 0, 15,
                 [](double x, double y) { return -(x * x + y * y) / 2; }),
      metropolis("slow_walk", 1, 4, 0, 0.05,
                 [](double x, double y) { return -(x * x + y * y) / 2; }),
      metropolis("cauchy_walk", 1, 4, 0, 2,
                 [](double x, double y) { return -std::log((1 + x * x) * (1 + y * y)); }),
      metropolis("funnel_walk", 1, 4, 0, 1,
                 [](double v, double x) { return -v * v / 18 - v / 2 - x * x * std::exp(-v) / 2; }),
  };
}

inline std::vector<Shape> multimodal_shapes(int count) {
  std::vector<Shape> shapes{
      independent("aliases", 4, 50000, period_search),
      {"weighted_aliases", 4, weighted_period_search},
      independent("unequal", 2, count,
                  [](Random& r) {
                    if (r.uniform() < 0.9) return Point{-4 + 0.3 * r.normal(), 0.3 * r.normal()};
                    return Point{4 + 0.03 * r.normal(), 0.03 * r.normal()};
                  }),
      {"weighted_unequal", 2, weighted_unequal_pair},
      independent("egg_box", 18, count, egg_box),
      independent("eight_sd_apart", 2, count, [](Random& r) { return diagonal_pair(r, 1, 8); }),
      independent("diagonal_10d", 2, count, [](Random& r) { return diagonal_pair(r, 10, 3); }),
      independent("diagonal_100d", 2, count / 5,
                  [](Random& r) { return diagonal_pair(r, 100, 1.5); }),
      independent("parallel_ridges_in_odd_units", 2, count,
                  [](Random& r) {
                    const double along = r.normal();
                    const double across = either(r, 0.2) + 0.02 * r.normal();
                    return Point{1e-30 * (along + across), 1e30 * (along - across)};
                  }),
      metropolis(
          "stuck_chains", 4, 4, 20, 1,
          [](double x, double y) { return -(std::pow(std::remainder(x, 20), 2) + y * y) / 2; }),
  };
  for (const int dimension : {2, 10, 30}) {
    shapes.push_back(
        independent("shells_" + std::to_string(dimension) + "d", 2, count / 4,
                    [=](Random& r) { return shell(r, dimension, 0.1, either(r, 3.5)); }));
  }
  return shapes;
}

}  // namespace tercet::synthetic
