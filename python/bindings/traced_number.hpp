// A number on which arithmetic adds nodes to a graph, for the templates of kernels/model/numerics/.
#pragma once

#include "kernels/special.hpp"
#include "python/bindings/cells.hpp"

namespace tercet::python {

class TracedNumber {
  using Op = graph::Op;
  using T = TracedNumber;

 public:
  // A constant needs no graph.
  TracedNumber(double cell = 0, graph::Graph* graph = nullptr) : cell_(cell), graph_(graph) {}

  double cell() const { return cell_; }

  friend T operator-(T a) { return of(Op::negate, a); }
  friend T operator+(T a, T b) { return of(Op::add, a, b); }
  friend T operator-(T a, T b) { return of(Op::subtract, a, b); }
  friend T operator*(T a, T b) { return of(Op::multiply, a, b); }
  friend T operator/(T a, T b) { return of(Op::divide, a, b); }
  friend T& operator+=(T& a, T b) { return a = a + b; }
  friend T& operator-=(T& a, T b) { return a = a - b; }
  friend T& operator*=(T& a, T b) { return a = a * b; }

  friend T operator<(T a, T b) { return of(Op::less, a, b); }
  friend T operator>(T a, T b) { return b < a; }
  friend T operator<=(T a, T b) { return of(Op::less_equal, a, b); }
  friend T operator>=(T a, T b) { return b <= a; }
  friend T operator==(T a, T b) { return of(Op::equal, a, b); }
  friend T operator&&(T a, T b) { return minimum(a, b); }
  friend T operator||(T a, T b) { return maximum(a, b); }
  friend T select(T condition, T a, T b) { return of(Op::select, condition, a, b); }
  friend T minimum(T a, T b) { return of(Op::minimum, a, b); }
  friend T maximum(T a, T b) { return of(Op::maximum, a, b); }

  friend T square(T a) { return a * a; }
  friend T fabs(T a) { return of(Op::abs, a); }
  friend T rint(T a) { return of(Op::rint, a); }
  friend T sqrt(T a) { return of(Op::sqrt, a); }
  friend T exp(T a) { return of(Op::exp, a); }
  friend T expm1(T a) { return of(Op::expm1, a); }
  friend T log(T a) { return of(Op::log, a); }
  friend T atan(T a) { return of(Op::atan, a); }

  friend SineCosine<T> sincos_turns(const T& turns) {
    return {of(Op::sin, turns * two_pi), of(Op::cos, turns * two_pi)};
  }

  friend T raw(T a) { return a; }

  // Rounding has no slope, and at this scale it changes no number between 1e-44 and 1e247.
  friend T plain(T a) { return is_node(a.cell_) ? rint(a * 0x1p200) * 0x1p-200 : a; }

  // The value and the slopes must come from plain numbers.
  template <class... Rest>
  friend T chain(T value, T slope, T a, Rest... rest) {
    const T sum = value + slope * (a - plain(a));
    if constexpr (sizeof...(rest) == 0) {
      return sum;
    } else {
      return chain(sum, rest...);
    }
  }

 private:
  static T of(Op op, T a, T b = {}, T c = {}) {
    for (const T& each : {a, b, c}) {
      if (!is_node(each.cell_)) continue;
      return {apply_to_cells(*each.graph_, static_cast<int>(op), a.cell_, b.cell_, c.cell_),
              each.graph_};
    }
    graph::compute_each(op, 1, &a.cell_, &b.cell_, &c.cell_, &a.cell_);
    return a;
  }

  double cell_;
  graph::Graph* graph_;
};

}  // namespace tercet::python
