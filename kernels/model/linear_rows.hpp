// Normal observations whose mean is linear in some parameters, the coefficients. A grid integrates
// those out, and their slopes need no tracking.
#pragma once

#include "kernels/linear.hpp"
#include "kernels/model/functions.hpp"

namespace tercet::model {

inline constexpr int most_coefficients = 16;

// One observation: its variance, and what multiplies each coefficient.
template <class Variance, class Term, int capacity>
struct LinearRow {
  static constexpr int most_terms = capacity;
  static constexpr bool has_constant_variance = Constant<Variance>;

  Variance variance;
  Term terms[capacity];
  int count = capacity;
};

template <class First, class... Rest>
TERCET_HD auto widest(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return wider(first, first);
  } else {
    return wider(first, widest(rest...));
  }
}

template <Scalar Variance, Scalar... Term>
TERCET_HD auto Terms(const Variance& variance, const Term&... terms) {
  using Common = decltype(widest(terms...));
  return LinearRow<Variance, Common, sizeof...(terms)>{variance, {Common(terms)...}};
}

// As they are declared.
template <class V>
struct Coefficients {
  V offsets[most_coefficients];  // From their origins.
  double origins[most_coefficients];
  int count = 0;
};

// Elements begin, begin + step and so on, below end.
struct Stretch {
  int begin;
  int end;
  int step;
};

template <class V, class X, class RowAt, class Row>
struct LinearRows {
  const X& observed;
  const RowAt& row_at;
  const Coefficients<V>& coefficients;
  // For constant variances: their inverses, and then the log of the normalising constant.
  const double* weights;

  TERCET_HD int size() const { return observed.size(); }

  TERCET_HD V miss(const Row& row, int i) const {
    V rest(observed[{i, 0}]);
    for (int k = 0; k < row.count; ++k) rest -= coefficients.offsets[k] * raw(row.terms[k]);
    return rest;
  }

  TERCET_HD V log_like(int i) const {
    const Row row = row_at(i);
    const V variance(raw(row.variance));
    return -0.5 * (miss(row, i) * miss(row, i) / variance + log(two_pi * variance));
  }

  // Calls body(row, i, weight) for the stretch, and returns its part of the log normalising
  // constant.
  template <class Body>
  TERCET_HD V for_each(Stretch stretch, const Body& body) const {
    if constexpr (Row::has_constant_variance) {
      TERCET_UNROLL_SIZED
      for (int i = stretch.begin; i < stretch.end; i += stretch.step)
        body(row_at(i), i, V(weights[i]));
      return V(stretch.begin == 0 && stretch.end > 0 ? weights[size()] : 0.0);
    } else {
      if (stretch.begin >= stretch.end) return V(0.0);
      // One logarithm serves several rows. The unit keeps their product near 1.
      constexpr int rows_per_log = 8;
      const V unit = raw(row_at(stretch.begin).variance);
      V log_weights(0.0);
      int rows = 0;
      for (int i = stretch.begin; i < stretch.end;) {
        V product(1.0);
        const int first = i;
        TERCET_UNROLL_SIZED
        for (int k = 0; k < rows_per_log && i < stretch.end; ++k, ++rows, i += stretch.step) {
          const Row row = row_at(i);
          const V weight = 1.0 / raw(row.variance);
          product *= weight * unit;
          body(row, i, weight);
        }
        const auto in_range = product > V(1e-290) && product < V(1e290);
        V part = log(product);
        if (!all_lanes(in_range))
          part = select(in_range, part, row_by_row({first, i, stretch.step}, unit));
        log_weights += part;
      }
      return 0.5 * (log_weights - static_cast<double>(rows) * log(two_pi * unit));
    }
  }

  template <int capacity>
  TERCET_HD void fill(LinearSystem<V, capacity>& system) const {
    constexpr int most = Row::most_terms;
    V gram[most][most];
    V moment[most];
    for (int i = 0; i < most; ++i) {
      moment[i] = V(0.0);
      for (int j = 0; j <= i; ++j) gram[i][j] = V(0.0);
    }
    V chi2(0.0);
    const V normalizer = for_each({0, size(), 1}, [&](const Row& row, int at, const V& weight) {
      const double y = observed[{at, 0}];
      for (int i = 0; i < row.count; ++i) {
        const V weighted = weight * raw(row.terms[i]);
        moment[i] += weighted * y;
        for (int j = 0; j <= i; ++j) gram[i][j] += weighted * raw(row.terms[j]);
      }
      chi2 += weight * (y * y);
    });
    for (int i = 0; i < (most < capacity ? most : capacity); ++i) {
      system.moment[i] = moment[i];
      system.origin[i] = i < coefficients.count ? coefficients.origins[i] : 0;
      for (int j = 0; j <= i; ++j) system.gram[i][j] = gram[i][j];
    }
    system.constant = normalizer - 0.5 * chi2;
  }

 private:
  // For variances of wildly different sizes, as when a huge error masks a row.
  TERCET_HD V row_by_row(Stretch stretch, const V& unit) const {
    V sum(0.0);
    TERCET_UNROLL_SIZED
    for (int i = stretch.begin; i < stretch.end; i += stretch.step)
      sum += log(unit / raw(row_at(i).variance));
    return sum;
  }
};

}  // namespace tercet::model
