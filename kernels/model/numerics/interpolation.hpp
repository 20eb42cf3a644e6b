// Piecewise polynomials: linear interpolation, cubic splines, and tables of an integral.
#pragma once

#include "kernels/model/numerics/table.hpp"

namespace tercet::model {
namespace numerics {

// A function of numbers and vectors. Pieces has piece_of(double), on_piece(k, x), and admit(x),
// which says what becomes of an x beyond its ends.
template <class Pieces>
struct Piecewise {
  Pieces pieces;

  // Each SIMD lane may lie in another piece.
  template <Scalar X>
  TERCET_HD auto operator()(const X& given) const {
    using V = decltype(raw(given));
    const auto x = pieces.admit(element(given, 0));
    double lanes[lanes_of<V>];
    store_lanes(raw(x), lanes);
    auto value = pieces.on_piece(pieces.piece_of(lanes[0]), x);
    if constexpr (lanes_of<V> != 1) {
      for (int lane = 1; lane < lanes_of<V>; ++lane)
        value = select(x == lanes[lane], pieces.on_piece(pieces.piece_of(lanes[lane]), x), value);
    }
    return value;
  }

  template <Vector X>
  TERCET_HD auto operator()(const X& x) const {
    return lazy(x.size(), [*this, x = hold(x)](int i) { return (*this)(element(x, i)); });
  }
};

// Each piece has `terms` coefficients, of the powers of the distance from its first knot.
template <class Item, int terms>
struct Polynomials {
  const Item* coefficients;
  const double* knots;
  int count;

  TERCET_HD auto admit(const auto& x) const { return minimum(maximum(x, knots[0]), knots[count]); }

  TERCET_HD int piece_of(double x) const {
    int first = 0;
    for (int left = count; left > 1; left -= left / 2)
      first += knots[first + left / 2] <= x ? left / 2 : 0;
    return first;
  }

  TERCET_HD auto on_piece(int k, const auto& x) const {
    const Item* own = coefficients + terms * k;
    const auto offset = x - knots[k];
    auto value = own[terms - 1] * offset + own[terms - 2];
    for (int j = terms - 3; j >= 0; --j) value = value * offset + own[j];
    return value;
  }
};

// Each piece has the integral up to its start, and the integrand at its start and in its middle.
template <class Item>
struct SimpsonPieces {
  const Item* items;
  double low;
  double step;
  double per_unit;  // 1 / step.
  int count;

  template <class X>
  TERCET_HD X admit(const X& x) const {
    const auto is_inside = x >= low - 1e-9 * step && x <= low + (count + 1e-9) * step;
    if constexpr (Constant<X>)
      require(is_inside, "a number lies outside the range of its antiderivative()", 0);
    return select(is_inside, x, inf - inf);
  }

  TERCET_HD int piece_of(double x) const {
    const double place = (x - low) * per_unit;
    return place > 0 ? static_cast<int>(smaller(place, count - 1.0)) : 0;
  }

  TERCET_HD auto on_piece(int k, const auto& x) const {
    const Item* own = items + 3 * k;
    const auto t = (x - low) * per_unit - k;
    const auto length = step * t;
    return own[0] + own[1] * (length * (1.0 - t * (1.5 - t * (2.0 / 3)))) +
           own[2] * (length * t * (2.0 - t * (4.0 / 3))) +
           own[4] * (length * t * (t * (2.0 / 3) - 0.5));
  }
};

template <class Context, Vector X, Vector Y>
TERCET_HD Column knots_of(Context& m, const X& x, const Y& y, int line) {
  static_assert(Constant<decltype(element(x, 0))>, "the knots of an interpolation must be data");
  require(common_size(line, x, y) > 1, "an interpolation needs at least two knots", line);
  return m.precompute(x.size(), [&](int k) {
    require(k == 0 || element(x, k) > element(x, k - 1),
            "the knots of an interpolation must rise, and none may repeat", line);
    return element(x, k);
  });
}

}  // namespace numerics

// The function that joins the points (x, y) by straight lines. Beyond its ends it is constant.
template <class Context, Vector X, Vector Y>
TERCET_HD auto interpolate(Context& m, const X& x, const Y& y, int line = TERCET_CALLING_LINE) {
  const Column knots = numerics::knots_of(m, x, y, line);
  const int n = knots.size() > 0 ? knots.size() - 1 : 0;
  const auto* table = numerics::fill_table<decltype(element(y, 0))>(m, 2 * n, [&](auto* items) {
    TERCET_UNROLL_SIZED
    for (int k = 0; k < n; ++k) {
      items[2 * k] = element(y, k);
      items[2 * k + 1] = (element(y, k + 1) - items[2 * k]) / (knots[k + 1] - knots[k]);
    }
  });
  using Pieces = numerics::Polynomials<decltype(0.0 + *table), 2>;
  return numerics::Piecewise<Pieces>{{table, knots.values, n}};
}

// The natural spline, whose second derivative is 0 at both ends. Beyond them it is constant.
template <class Context, Vector X, Vector Y>
TERCET_HD auto cubic_spline(Context& m, const X& x, const Y& y, int line = TERCET_CALLING_LINE) {
  const Column knots = numerics::knots_of(m, x, y, line);
  const int n = knots.size() > 0 ? knots.size() - 1 : 0;
  const auto width = [&](int k) { return knots[k + 1] - knots[k]; };
  // Half the second derivatives solve a tridiagonal system, whose pivots depend on the knots alone.
  const double* pivots = numerics::fill_table<double>(m, n, [&](double* items) {
    for (int k = 1; k < n; ++k)
      items[k] = 2 * (width(k - 1) + width(k)) - (k > 1 ? square(width(k - 1)) / items[k - 1] : 0);
  });
  const auto fill = [&]<class Item>(Item* items) {
    TERCET_UNROLL_SIZED
    for (int k = 0; k < n; ++k) {
      Item* own = items + 4 * k;
      own[0] = element(y, k);
      own[1] = (element(y, k + 1) - own[0]) / width(k);
      if (k > 0) own[2] = (3.0 * (own[1] - own[-3]) - width(k - 1) * own[-2]) / pivots[k];
    }
    Item next(0.0);
    TERCET_UNROLL_SIZED
    for (int k = n - 1; k >= 0; --k) {
      Item* own = items + 4 * k;
      if (k > 0) own[2] -= next * (width(k) / pivots[k]);
      own[1] -= (2.0 * own[2] + next) * (width(k) / 3);
      own[3] = (next - own[2]) / (3 * width(k));
      next = own[2];
    }
  };
  const auto* table = numerics::fill_table<decltype(element(y, 0))>(m, 4 * n, fill);
  using Pieces = numerics::Polynomials<decltype(0.0 + *table), 4>;
  return numerics::Piecewise<Pieces>{{table, knots.values, n}};
}

// The integral of function(x) from `low`, as a function of its upper limit up to `high`. It is that
// of the parabolas of Simpson's rule, so its error falls as the fourth power of their number.
template <class Context, class Function>
TERCET_HD auto antiderivative(Context& m, const Function& function, double low, double high,
                              int pieces, int line = TERCET_CALLING_LINE) {
  require(low < high && high - low < inf && pieces > 0,
          "antiderivative() needs finite limits in rising order, and at least one piece", line);
  const double step = (high - low) / pieces;
  const auto fill = [&](auto* items) {
    TERCET_UNROLL_SIZED
    for (int k = 0; k <= 2 * pieces; ++k)
      items[1 + k + k / 2] = function(k < 2 * pieces ? low + 0.5 * k * step : high);
    TERCET_UNROLL_SIZED
    for (auto* own = items; own < items + 3 * pieces; own += 3)
      own[3] = own[0] + (own[1] + 4.0 * own[2] + own[4]) * (step / 6);
  };
  const auto* table = numerics::fill_table<decltype(0.0 + function(low))>(m, 3 * pieces + 2, fill);
  using Pieces = numerics::SimpsonPieces<decltype(0.0 + *table)>;
  return numerics::Piecewise<Pieces>{{table, low, step, 1 / step, pieces}};
}

}  // namespace tercet::model
