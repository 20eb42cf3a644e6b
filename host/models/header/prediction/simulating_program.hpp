// The pass that simulates a model's data, or draws its parameters from their prior. It is compiled
// only when a prediction is asked for.
#pragma once

#include "host/models/header/prediction/laws.hpp"
#include "kernels/model/recording.hpp"

namespace tercet::model {

class Simulating {
 public:
  using Real = PlainReal;
  static constexpr bool keeps_normalizers = false;
  static constexpr bool has_outputs = false;  // SimulatingContext reports them.

  explicit Simulating(Simulation& host) : host(host) {}

  Slot data(Key name, DataKind kind) { return host.data(name, kind); }

  template <class Function>
  const double* precompute(int size, const Function& function, int /*line*/) {
    double* to_fill = nullptr;
    const double* values = host.precomputed(size, to_fill);
    for (int i = 0; to_fill != nullptr && i < size; ++i) to_fill[i] = function(i);
    return values;
  }

  template <class MakePrior>
  Real latent(Name name, bool hidden, const MakePrior& make_prior) {
    return host.latent(name, hidden, make_prior());
  }

  template <class Draw>
  Stored<Real> latents(Name /*name*/, int size, const Draw& draw) {
    return store(size, draw);
  }

  template <class Element>
  Stored<Real> store(int size, const Element& element) {
    double* values = host.cells(size);
    for (int i = 0; i < size; ++i) values[i] = Real(element(i)).value;
    return {values, nullptr, size};
  }

  Array<Real> array(int size) { return {reinterpret_cast<Real*>(host.cells(size)), size}; }

  void at_line(int line) { line_ = line; }
  void exclude(double where) { host.weigh(where > 0 ? -inf : 0); }

  template <class Score>
  void once(bool is_observation, const Score& score) {
    if (is_observation) return host.pass_over(line_);
    Total<Real> term;
    score(term);
    host.weigh(term.value());
  }

  void each(int /*size*/, const auto& /*common*/, const auto& /*score*/) { host.pass_over(line_); }

  template <class X, class RowAt, class Row>
  void linear_rows(const LinearRows<double, X, RowAt, Row>& rows) {
    for (int i = 0, size = host.draws_prior() ? 0 : rows.size(); i < size; ++i) {
      const Row row = rows.row_at(i);
      double mean = 0;
      for (int k = 0; k < row.count; ++k) mean += rows.coefficients.offsets[k] * raw(row.terms[k]);
      host.observe({line_, element(rows.observed, i)},
                   {LawKind::normal, mean, sqrt(raw(row.variance))});
    }
  }

  static void observed(const auto& /*values*/) {}
  static void require_valid(Name /*name*/, const Prior& /*prior*/) {}
  static double log_chance_of_order(int /*size*/, const auto& /*prior_at*/) { return 0; }
  static void prior_is_in_likelihood(Name /*name*/) {}
  static bool is_centered(Name /*name*/) { return false; }
  static void declare(Annotation /*annotation*/, double /*span*/) {}

  Simulation& host;

 private:
  int line_ = 0;
};

// For this pass, these three take the place of their namesakes in `drawing`. A saved run holds the
// parameters and not their latents, and a prior that samplers get as a term can be drawn from.
inline PlainReal output(Simulating& pass, Name name, const PlainReal& value) {
  return pass.host.output(name, OutputKind::parameter, value.value);
}

template <class Of>
PlainReal flat_with_density(Simulating& pass, Name name, const Of& of) {
  return output(pass, name, pass.host.draw(name, family::law_of(of, pass.host)));
}

template <class Shape>
drawing::Split<PlainReal> split(Simulating& pass, Name name, const Shape& a, const Shape& b,
                                double /*usual_a*/, double /*usual_b*/) {
  pass.host.tie(name.key);
  const double drawn = pass.host.draw(name, {LawKind::beta, 0, raw(a), raw(b)});
  const double share = smaller(larger(drawn, 1e-300), drawing::nearly_one());
  return {share, 1 - share};
}

// Where the usual context scores an observation, this one hands its distribution to the host. A
// vector goes element by element, each with its distribution given those before it.
class SimulatingContext : public Context<Simulating> {
 public:
  explicit SimulatingContext(Simulating& pass) : Context(pass), pass_(pass), host_(pass.host) {}

  template <class Size, class Of>
  Stored<Real> parameters(Key name, const Size& size, const Of& prior) {
    if constexpr (family::Joint<Of>) host_.tie(name);
    return Context::parameters(name, size, prior);
  }

  Stored<Real> ordered(Key name, const auto&... arguments) {
    host_.tie(name);
    return Context::ordered(name, arguments...);
  }

  // The run holds the matrix, and the model wants its factor.
  template <class Eta = double>
  family::Correlation<Real> correlation(Key name, int size, const family::LKJ<Eta>& prior = {1.0}) {
    const family::Correlation<Real> drawn = Context::correlation(name, size, prior);
    const ArrayView<Real> items = array(CholeskyFactor<Real>::start_of_row(size));
    const CholeskyFactor<Real> factor = {items.items, size};
    for (int i = 0, cell = 0; i < size; ++i) {
      for (int j = 0; j <= i; ++j, ++cell) {
        Real rest = j < i ? output(pass_, {name, j * size + i, -1, size}, drawn(j, i)) : Real(1.0);
        for (int k = 0; k < j; ++k) rest -= factor(i, k) * factor(j, k);
        items[cell] = j < i ? rest / factor(j, j) : sqrt(maximum(rest, 1e-16));
      }
    }
    return {factor};
  }

  // A missing value is its own prediction.
  template <class Of>
  Stored<Real> impute(Key name, const Of& of, int line = TERCET_CALLING_LINE) {
    const Slot slot = host_.data(name, DataKind::column_with_gaps);
    const auto of_row = [&](int i) {
      if constexpr (family::Univariate<Of>) {
        return of.at(i);
      } else {
        return of(i).at(0);
      }
    };
    const auto place_of = [&](int i) { return static_cast<int>(slot.values[slot.height + i]); };
    const Stored<Real> filled = pass_.store(slot.height, [&](int i) {
      if (place_of(i) < 0) return Real(slot.values[i]);
      return drawing::draw(pass_, {name, place_of(i), slot.index}, of_row(i));
    });
    for_rows(slot.height, [&](int i) {
      Law law = family::law_of(drawing::uncentered(of_row(i)), host_);
      if (place_of(i) >= 0) law = {LawKind::fixed, filled[i].value};
      host_.observe({line, slot.values[i]}, law);
    });
    return filled;
  }

  template <Operand X, family::Univariate Of>
  void observe(const X& x, const Of& of, int line = TERCET_CALLING_LINE) {
    const int size = family::merged_size(line, common_size(line, x), of.size(line));
    for_rows(size < 0 ? 1 : size, [&](int i) { observe_one(element(x, i), of.at(i), line); });
  }

  template <class Of>
  void observe(const Indices& x, const Of& of, int line = TERCET_CALLING_LINE) {
    observe(Column{x.values, x.size()}, of, line);
  }

  template <Vector X, family::Joint Of>
  void observe(const X& x, const Of& of, int line = TERCET_CALLING_LINE) {
    const auto ready = of.prepared(*this);
    if constexpr (Constant<decltype(element(x, 0))>) {
      for_rows(1, [&](int /*i*/) { observe_jointly(x, ready, line); });
    } else {
      host_.pass_over(line);
    }
  }

  template <class Of>
  void observe(const Matrix& x, const Of& of, int line = TERCET_CALLING_LINE) {
    if constexpr (family::Joint<Of>) {
      const auto ready = of.prepared(*this);
      for_rows(x.rows(), [&](int i) { observe_jointly(x.row(i), ready, line); });
    } else {
      for_rows(x.rows(), [&](int i) { observe_jointly(x.row(i), of(i), line); });
    }
  }

  template <Vector X, class Function>
  requires requires(Function function) { function(0).at(0); }
  void observe(const X& x, const Function& function, int line = TERCET_CALLING_LINE) {
    for_rows(x.size(), [&](int i) { observe_one(element(x, i), function(i).at(0), line); });
  }

  template <Operand A>
  void derived(Key name, const A& a) {
    for_elements(a, [&](int i) {
      host_.output({name, Vector<A> ? i : -1}, OutputKind::derived, raw(element(a, i)));
    });
  }

 private:
  void for_rows(int size, const auto& visit) {
    for (int i = 0, end = host_.draws_prior() ? 0 : size; i < end; ++i) visit(i);
  }

  // Only draws from the prior report derived quantities.
  template <class A>
  void for_elements(const A& a, const auto& visit) {
    const int size = !host_.draws_prior() ? 0 : Vector<A> ? common_size(0, a) : 1;
    for (int i = 0; i < size; ++i) visit(i);
  }

  template <class X, class Of>
  void observe_one(const X& x, const Of& of, int line) {
    if constexpr (Constant<X>) {
      host_.observe({line, x, family::side_of(of)}, family::law_of(of, host_));
    } else {
      host_.pass_over(line);
    }
  }

  template <class... Arguments>
  void observe_jointly(const Vector auto& x, const family::MultiNormal<Arguments...>& of,
                       int line) {
    family::require_fit(family::merged_size(line, x.size(), of.factor.rows()), of.mean, of.scale);
    double* standard = host_.scratch(x.size());
    for (int k = 0; k < x.size(); ++k) {
      double shift = 0;
      for (int j = 0; j < k; ++j) shift += raw(of.factor(k, j)) * standard[j];
      const double scale = raw(element(of.scale, k));
      const Law law = {LawKind::normal, raw(element(of.mean, k)) + scale * shift,
                       scale * raw(of.factor(k, k))};
      standard[k] = (host_.observe({line, element(x, k)}, law) - law.a) / law.b;
    }
  }

  template <class Alpha>
  void observe_jointly(const Vector auto& x, const family::Dirichlet<Alpha>& of, int line) {
    const double* later = sums_after(of.alpha, x.size());
    double left = 1;
    for (int k = 0; k < x.size(); ++k) {
      Law law = {LawKind::beta, 0, raw(element(of.alpha, k)), later[k]};
      if (k + 1 == x.size()) law = {LawKind::fixed, 1};
      law.factor = left;
      left -= host_.observe({line, element(x, k)}, law);
    }
  }

  template <class Chances>
  void observe_jointly(const Vector auto& x, const family::Multinomial<Chances>& of, int line) {
    const double* later = sums_after(of.chances, x.size());
    double left = rint(sum(x));
    for (int k = 0; k < x.size(); ++k) {
      const double own = raw(element(of.chances, k));
      left -= host_.observe({line, element(x, k)},
                            {LawKind::binomial, own == 0 ? 0 : own / (own + later[k]), left});
    }
  }

  const double* sums_after(const auto& terms, int size) {
    family::require_fit(size, terms);
    double* sums = host_.scratch(size);
    for (int k = size - 1; k >= 0; --k)
      sums[k] = k + 1 < size ? sums[k + 1] + raw(element(terms, k + 1)) : 0;
    return sums;
  }

  Simulating& pass_;
  Simulation& host_;
};

template <class Program>
constexpr SimulatingProgram simulating_program() {
  return {[](Simulation& host) {
    Simulating pass(host);
    SimulatingContext context(pass);
    Program::define(context);
  }};
}

}  // namespace tercet::model
