// Simplexes, correlation matrices and correlated normals, as functions of independent latents.
#pragma once

#include "kernels/model/drawing.hpp"
#include "kernels/model/joint.hpp"

namespace tercet::model {
namespace family {

template <class Real>
struct StoredRows {
  Stored<Real> all;  // By rows.
  int width;

  TERCET_HD int rows() const { return width > 0 ? all.size() / width : 0; }
  TERCET_HD int columns() const { return width; }
  TERCET_HD Real operator()(Position i, Position j) const { return row(i)[j]; }

  TERCET_HD Stored<Real> row(Position i) const {
    const int first = i.within(rows()) * width;
    return {all.values + first, is_tracked<Real> ? all.tracks + first : nullptr, width};
  }

  TERCET_HD auto column(Position j) const {
    return lazy(rows(), [*this, j = j.within(width)](int i) { return all[i * width + j]; });
  }
};

}  // namespace family

namespace drawing {

// A share, and the rest. Neither rounds to 0, whose logarithm a model may well take.
template <class Real>
struct Split {
  Real share;
  Real rest;
};

// The share is Beta(a, b). Where those depend on parameters, the latent is Beta(usual_a, usual_b),
// and the ratio of the two densities is a term.
template <class Pass, class Shape, class Real = typename Pass::Real>
TERCET_HD Split<Real> split(Pass& pass, Name name, const Shape& a, const Shape& b,
                            [[maybe_unused]] double usual_a, [[maybe_unused]] double usual_b) {
  const Real latent = pass.latent(name, true, [&] {
    if constexpr (Constant<Shape>) {
      return beta_prior(a, b);
    } else {
      return beta_prior(usual_a, usual_b);
    }
  });
  const Real share = minimum(maximum(latent, 1e-300), nearly_one());
  if constexpr (!Constant<Shape>) {
    add_to_prior(
        pass, family::valid_if(a > 0.0 && b > 0.0, log_density(Beta(a, b), share) -
                                                       log_density(Beta(usual_a, usual_b), share)));
  }
  return {share, 1.0 - share};
}

// By breaking a stick: each element's share of what is left is Beta(its alpha, the later alphas).
template <class Pass, class Alpha, class Real = typename Pass::Real>
TERCET_HD Stored<Real> jointly(Pass& pass, Name name, int size,
                               const family::Dirichlet<Alpha>& of) {
  family::require_fit(size, of.alpha);
  auto later = sum(lazy(size, [&](int k) { return element(of.alpha, k); }));
  Real left = 1.0;
  return pass.store(size, [&](int k) {
    const Name own = {name.key, k, name.labels};
    if (k == size - 1) return output(pass, own, left);
    const auto alpha = element(of.alpha, k);
    later -= alpha;
    const Split<Real> parts = split(pass, own, alpha, later, 1, size - 1 - k);
    const Real value = left * parts.share;
    left *= parts.rest;
    return output(pass, own, value);
  });
}

// Each row is mean + scale * (L z), for standard normal z. A vector is one row with no columns.
template <class Pass, class Of, class Real = typename Pass::Real>
TERCET_HD Stored<Real> normal_rows(Pass& pass, Name name, int rows, const Of& of) {
  const int width = of.factor.rows();
  family::require_fit(width, of.mean, of.scale);
  const auto own = [&](int k) { return Name{name.key, k, name.labels, name.columns}; };
  const family::StoredRows<Real> standard = {
      pass.store(rows * width,
                 [&](int k) { return pass.latent(own(k), true, [] { return normal(0, 1); }); }),
      width};
  return pass.store(standard.all.size(), [&](int k) {
    const int j = k % width;
    const auto z = element(of.factor * standard.row(k / width), j);
    return output(pass, own(k),
                  family::Normal<false>::place(z, element(of.mean, j), element(of.scale, j), 0));
  });
}

template <class Pass, class... Arguments>
TERCET_HD auto jointly(Pass& pass, Name name, int size,
                       const family::MultiNormal<Arguments...>& of) {
  family::merged_size(0, size, of.factor.rows());
  return normal_rows(pass, name, 1, of);
}

template <class Pass, class Of>
TERCET_HD family::StoredRows<typename Pass::Real> rows(Pass& pass, Name name, int count,
                                                       const Of& of) {
  static_assert(
      requires { of.factor; }, "the prior of parameter_rows() must be a MultiNormal()");
  name.columns = of.factor.rows();
  return {normal_rows(pass, name, count, of), name.columns};
}

// The partial correlations of a C-vine are independent, and those of column j are
// 2 Beta(b, b) - 1 with b = eta + (size - 2 - j) / 2 (Lewandowski, Kurowicka and Joe 2009).
template <class Pass, class Eta, class Real = typename Pass::Real>
TERCET_HD family::Correlation<Real> correlation(Pass& pass, Key name, int size, const Eta& eta) {
  require(size >= 1 && size <= 200, "a correlation matrix may have from 1 to 200 rows", 0);
  const int cells = CholeskyFactor<Real>::start_of_row(size);
  const ArrayView<Real> items = pass.array(cells);
  const family::Correlation<Real> matrix = {{items.items, items.size() == cells ? size : 0}};
  for (int i = 0, cell = 0, latent = 0; i < matrix.rows(); ++i) {
    Real length = 1.0;  // Of the rest of the row.
    for (int j = 0; j < i; ++j) {
      const double extra = 0.5 * (size - 2 - j);
      const Eta shape = eta + extra;
      const Split<Real> parts = split(pass, {name, latent++}, shape, shape, 1 + extra, 1 + extra);
      items[cell++] = length * (parts.share - parts.rest);
      length *= 2.0 * sqrt(parts.share * parts.rest);
    }
    items[cell++] = length;
  }
  if constexpr (Pass::has_outputs) {
    for (int i = 0; i < matrix.rows(); ++i) {
      for (int j = i + 1; j < size; ++j) output(pass, {name, i * size + j, -1, size}, matrix(i, j));
    }
  }
  return matrix;
}

}  // namespace drawing
}  // namespace tercet::model
