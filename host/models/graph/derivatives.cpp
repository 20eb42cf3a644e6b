#include "host/models/graph/derivatives.hpp"

#include <numbers>

namespace tercet::graph {
namespace {

// A node, on which arithmetic makes further nodes.
struct Value {
  Graph* graph;
  int id;

  Value of(Op op) const { return {graph, graph->apply(op, id)}; }
  Value of(Op op, Value b) const { return {graph, graph->apply(op, id, b.id)}; }
  Value number(double value) const { return {graph, graph->constant(value)}; }
  Value choose(Value b, Value c) const { return {graph, graph->apply(Op::select, id, b.id, c.id)}; }

  Value operator-() const { return of(Op::negate); }
  Value operator+(Value b) const { return of(Op::add, b); }
  Value operator-(Value b) const { return of(Op::subtract, b); }
  Value operator*(Value b) const { return of(Op::multiply, b); }
  Value operator/(Value b) const { return of(Op::divide, b); }
  Value operator+(double b) const { return *this + number(b); }
  Value operator*(double b) const { return *this * number(b); }
};

Value log_normal_density(Value x) { return x * x * -0.5 + -half_log_two_pi; }

Value gamma_density(Value shape, Value x) {
  return ((shape + -1) * x.of(Op::log) - x - shape.of(Op::log_gamma)).of(Op::exp);
}

Value beta_density(Value a, Value b, Value x) {
  return ((a + -1) * x.of(Op::log) + (b + -1) * (-x).of(Op::log1p) + (a + b).of(Op::log_gamma) -
          a.of(Op::log_gamma) - b.of(Op::log_gamma))
      .of(Op::exp);
}

// For a positive argument whose slope has no short formula. It is good to about 1e-9.
Value central_difference(Graph& graph, const Node& node, int which) {
  constexpr double step = 1e-5;
  const Value x = {&graph, node.fields[which]};
  const auto at = [&](double factor) {
    Node moved = node;
    moved.fields[which] = (x * factor).id;
    return Value{&graph, graph.apply(node.op, moved.fields[0], moved.fields[1], moved.fields[2])};
  };
  return (at(1 + step) - at(1 - step)) / (x * (2 * step));
}

Value slope_of(Graph& graph, int id, int which) {
  const Node node = graph[id];
  const Value y = {&graph, id};
  const Value a = {&graph, node.fields[0]};
  const Value b = {&graph, node.fields[1]};
  const Value c = {&graph, node.fields[2]};
  const Value one = y.number(1);
  switch (node.op) {
    case Op::negate:
      return -one;
    case Op::add:
      return one;
    case Op::subtract:
      return which == 0 ? one : -one;
    case Op::multiply:
    case Op::multiply_nonzero:
      return which == 0 ? b : a;
    case Op::abs:
      return y.number(0).of(Op::less, a) - a.of(Op::less, y.number(0));
    case Op::reciprocal:
      return -(y * y);
    case Op::sqrt:
      return y.number(0.5) / y;
    case Op::exp:
      return y;
    case Op::expm1:
      return y + 1;
    case Op::log:
      return one / a;
    case Op::log1p:
      return one / (a + 1);
    case Op::sin:
      return a.of(Op::cos);
    case Op::cos:
      return -a.of(Op::sin);
    case Op::asin:
      return one / (one - a * a).of(Op::sqrt);
    case Op::atan:
      return one / (a * a + 1);
    case Op::tanh:
      return one - y * y;
    case Op::erf:
    case Op::erfc:
      return (-(a * a)).of(Op::exp) * (node.op == Op::erf ? 2 : -2) * std::numbers::inv_sqrtpi;
    case Op::log_normal_cdf:
      return (log_normal_density(a) - y).of(Op::exp);
    case Op::normal_quantile:
      return (-log_normal_density(y)).of(Op::exp);
    case Op::log_gamma:
      return a.of(Op::digamma);
    case Op::bessel_j0:
      return -a.of(Op::bessel_j1);
    case Op::bessel_j1:
      return a.choose(a.of(Op::bessel_j0) - y / a, y.number(0.5));
    case Op::gamma_below:
    case Op::gamma_above:
      if (which == 0) break;
      return gamma_density(a, b) * (node.op == Op::gamma_below ? 1 : -1);
    case Op::beta_below:
      if (which < 2) break;
      return beta_density(a, b, c);
    case Op::gamma_quantile:
      if (which == 0) break;
      return one / gamma_density(a, y);
    case Op::beta_quantile:
      if (which < 2) break;
      return one / beta_density(a, b, y);
    case Op::digamma:
      break;
    default:
      throw std::logic_error("an operation has no derivative");
  }
  return central_difference(graph, node, which);
}

}  // namespace

Adjoint pull_back(Graph& graph, int id, int which, Adjoint adjoint) {
  const auto [op, fields] = graph[id];
  if (is_stepwise(op) || (op == Op::select && which == 0)) return {};
  if (op == Op::select || op == Op::minimum || op == Op::maximum) {
    const int takes_first = op == Op::select ? fields[0] : graph.apply(Op::equal, id, fields[0]);
    const int sides[] = {adjoint.node, graph.constant(0)};
    const int side = which - (op == Op::select ? 1 : 0);
    return {graph.apply(Op::select, takes_first, sides[side], sides[1 - side]), true};
  }
  if (op == Op::multiply && fields[0] == fields[1]) {
    if (which == 1) return {};
    adjoint.node = graph.apply(Op::multiply, adjoint.node, 2.0);
  }
  adjoint.may_vanish |= passes_over_values(op);
  return {graph.apply(adjoint.may_vanish ? Op::multiply_nonzero : Op::multiply, adjoint.node,
                      slope_of(graph, id, which).id),
          adjoint.may_vanish};
}

}  // namespace tercet::graph
