// Supernova distances in a flat universe, at a cost that does not depend on their number.
//
// With x = ln(1 + z) and I(x) the integral of (1 + z) / E, the only part of a distance modulus
// that depends on the parameters is g(x) = 5 log10(I(x) / (x H0)) + M. It is smooth, so its values
// at a few Chebyshev nodes fix it for all supernovae, and chi-squared is a quadratic form in them:
// |R g - q|^2 plus a constant, where R is the triangular factor of the weighted interpolation.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

inline constexpr int most_distance_nodes = 64;

// Its parameters are Om, w, H0 and M. Without `has_w`, w is -1.
template <bool has_w>
struct DistanceFit {
  static constexpr int max_nodes = most_distance_nodes;
  static constexpr double magnitudes_per_e_fold = 2.171472409516259138;  // 5 / ln 10
  enum : int { matter, state, hubble, offset };

  // Vectors x, (1 + z)^3 and q; then two matrices by rows: the map from 1 / E at the nodes to
  // I(x) / x at the nodes, and R.
  const double* table;
  int nodes;
  double constant;

  template <bool with_gradient, class T>
  TERCET_HD T log_like(const T* parameters, T* gradient) const {
    const double* x = table;
    const double* matter_growth = x + nodes;
    const double* target = matter_growth + nodes;
    const double* integration = target + nodes;
    const double* triangle = integration + nodes * nodes;
    const T om = parameters[matter];
    const T inverse_hubble = 1.0 / parameters[hubble];

    T dark_growth[has_w ? max_nodes : 1];
    T inverse_rate[max_nodes];
    for (int k = 0; k < nodes; ++k) {
      T dark(1.0);
      if constexpr (has_w) dark = dark_growth[k] = exp((3 * x[k]) * (1.0 + parameters[state]));
      inverse_rate[k] = 1.0 / sqrt(om * matter_growth[k] + (1.0 - om) * dark);
    }
    T distance[max_nodes];
    T work[max_nodes];  // g, then the residuals, then d ln L / d distance.
    for (int k = 0; k < nodes; ++k) {
      distance[k] = dot(integration + k * nodes, 1, inverse_rate, 0, nodes);
    }
    for (int k = 0; k < nodes; ++k) {
      work[k] = magnitudes_per_e_fold * log(distance[k] * inverse_hubble) + parameters[offset];
    }
    T chi2(0.0);
    for (int k = 0; k < nodes; ++k) {
      work[k] = target[k] - dot(triangle + k * nodes, 1, work, k, nodes);
      chi2 += work[k] * work[k];
    }

    if constexpr (with_gradient) {
      T by_offset(0.0);
      for (int k = nodes - 1; k >= 0; --k) {
        const T by_modulus = dot(triangle + k, nodes, work, 0, k + 1);
        by_offset += by_modulus;
        work[k] = magnitudes_per_e_fold * by_modulus / distance[k];
      }
      T by_matter(0.0);
      T by_state(0.0);
      for (int k = 0; k < nodes; ++k) {
        const T rate = inverse_rate[k];
        const T by_rate2 = -0.5 * rate * rate * rate * dot(integration + k, nodes, work, 0, nodes);
        if constexpr (has_w) {
          by_matter += by_rate2 * (matter_growth[k] - dark_growth[k]);
          by_state += by_rate2 * dark_growth[k] * (3 * x[k]);
        } else {
          by_matter += by_rate2 * (matter_growth[k] - 1);
        }
      }
      gradient[matter] = by_matter;
      gradient[state] = by_state * (1.0 - om);
      gradient[hubble] = -magnitudes_per_e_fold * by_offset * inverse_hubble;
      gradient[offset] = by_offset;
    }
    // Overflow, at an absurd w or at H0 = 0, means infinitely far from the data.
    return select(chi2 < T(infinity()), constant - 0.5 * chi2, T(-infinity()));
  }

  template <class T>
  TERCET_HD static T dot(const double* row, int stride, const T* values, int begin, int end) {
    T sum(0.0);
    for (int j = begin; j < end; ++j) sum += row[j * stride] * values[j];
    return sum;
  }
};

}  // namespace tercet
