// The density of a mixture of warped normals and Student-ts. mixtures.py draws from it, and lays
// out the numbers: the counts of parameters, edges and components, then the edges, then the
// components.
#pragma once

template <class Numbers>
struct MixtureReader {
  const Numbers& numbers;
  int at = 0;
  int dim = whole();
  int edges = whole();
  int components = whole();

  double next() { return numbers[at++]; }
  int whole() { return static_cast<int>(next()); }

  template <class Vector>
  auto dot_next(const Vector& v) {
    auto sum = next() * v[0];
    for (int i = 1; i < dim; ++i) sum = sum + next() * v[i];
    return sum;
  }

  // It is positive beyond the next edge.
  template <class Point>
  auto beyond_edge(const Point& x) {
    const auto along = dot_next(x);
    return along - next();
  }

  // The log of the next component's term. `z` is work space.
  template <class Point, class Work>
  auto log_term(const Point& x, Work& z) {
    for (int i = 0; i < dim; ++i) {
      const double center = next();
      z[i] = (x[i] - center) * next();
    }
    for (int axes = whole(); axes > 0; --axes) {
      const double gain = next();
      const auto along = gain * dot_next(z);
      for (int i = 0; i < dim; ++i) z[i] = z[i] + along * numbers[at - dim + i];
    }
    auto sum = 0.0 * z[0] + next();
    for (int links = whole(); links > 0; --links) {
      const int child = whole();
      const auto parent = 1.0 * z[whole()];
      const double bend = next();
      const auto log_scale = next() * parent;
      z[child] = (z[child] - bend * (parent * parent - 1)) * exp(-log_scale);
      sum = sum - log_scale;
    }
    auto radius2 = z[0] * z[0];
    for (int i = 1; i < dim; ++i) radius2 = radius2 + z[i] * z[i];
    const double freedom = next();
    if (freedom == 0) return sum - 0.5 * radius2;
    return sum - 0.5 * (freedom + dim) * log1p(radius2 / freedom);
  }
};
