// The `m` of a model: its source of data and parameters, and the sink of its terms.
//
// One function, the model, is run by several kinds of pass. They find data and parameters by the
// hash of their names, since compilers differ in the order in which they evaluate arguments.
//
// Samplers see only latent parameters, whose priors are constant and independent. A parameter
// whose prior depends on others is a function of a standard latent one, so it is non-centred,
// unless the table marks it as centred.
#pragma once

#include "kernels/model/distributions.hpp"
#include "kernels/model/linear_rows.hpp"

namespace tercet::model {

// Data as a pass hands them out. For indices the width is their range, and for an integer its
// value.
struct Slot {
  const double* values;
  int height;
  int width;
  int index;
};

enum class DataKind { number, integer, column, matrix, indices_from_0, indices_from_1, categories };

struct Key {
  const char* text;
  u32 hash = 2166136261;  // FNV-1a.

  TERCET_HD consteval Key(const char* literal) : text(literal) {
    for (; *literal != '\0'; ++literal)
      hash = (hash ^ static_cast<unsigned char>(*literal)) * 16777619;
  }

  // Parameters, and data of each kind, may share a name.
  TERCET_HD double for_parameter() const { return 8.0 * hash; }
  TERCET_HD double for_data(DataKind kind) const { return 8.0 * hash + 1 + static_cast<int>(kind); }
  TERCET_HD static bool is_for_parameter(double key) { return static_cast<i64>(key) % 8 == 0; }
};

// A named scalar, or one element of a named vector. `labels` is a slot of categories, or -1.
struct Name {
  Key key;
  int element = -1;
  int labels = -1;
};

enum class OutputKind { parameter, derived };

// Structure that samplers can use. All but `smooth` describe the latest parameter.
enum class Annotation { coefficient, frequency, smooth, centered, centerable };

template <class Pass>
class Context {
 public:
  using Real = typename Pass::Real;

  TERCET_HD explicit Context(Pass& pass) : pass_(pass) {}

  TERCET_HD double number(Key name) { return *pass_.data(name, DataKind::number).values; }
  TERCET_HD int integer(Key name) { return pass_.data(name, DataKind::integer).width; }

  TERCET_HD Column column(Key name) {
    const Slot slot = pass_.data(name, DataKind::column);
    return {slot.values, slot.height};
  }

  TERCET_HD Matrix matrix(Key name) {
    const Slot slot = pass_.data(name, DataKind::matrix);
    return {slot.values, slot.height, slot.width};
  }

  // `first` is the number, 0 or 1, by which the data mean the first element.
  TERCET_HD Indices indices(Key name, int first, int line = TERCET_CALLING_LINE) {
    require(first == 0 || first == 1, "indices start from 0 or from 1", line);
    return as_indices(
        pass_.data(name, first == 0 ? DataKind::indices_from_0 : DataKind::indices_from_1));
  }

  TERCET_HD Indices categories(Key name) {
    return as_indices(pass_.data(name, DataKind::categories));
  }

  // A column computed from the data once, before sampling.
  template <class Function>
  TERCET_HD Column precompute(int size, const Function& function, int line = __builtin_LINE()) {
    static_assert(Constant<decltype(function(0))>, "precompute() cannot depend on parameters");
    return {pass_.precompute(size, function, line), size};
  }

  template <Vector A>
  TERCET_HD Column precompute(const A& a, int line = __builtin_LINE()) {
    return precompute(
        a.size(), [&](int i) { return element(a, i); }, line);
  }

  template <class Of>
  TERCET_HD Real parameter(Key name, const Of& prior) {
    static_assert(!Of::is_vector,
                  "the prior of one parameter cannot hold a vector: use parameters()");
    return draw({name}, prior.at(0));
  }

  // The likelihood has peaks all along its range. `span` is the range of what multiplies it to give
  // cycles.
  template <class Of>
  TERCET_HD Real frequency(Key name, const Of& prior, double span) {
    static_assert(!Of::is_dependent, "the prior of frequency() must be constant");
    const Real value = parameter(name, prior);
    pass_.declare(Annotation::frequency, span);
    return value;
  }

  // The next coefficient of observe_linear(). Its term there multiplies its distance from `origin`.
  template <class Of>
  TERCET_HD auto coefficient(Key name, const Of& prior, double origin = 0) {
    static_assert(!Of::is_dependent, "the prior of coefficient() must be constant");
    const auto value = plain(parameter(name, prior));
    pass_.declare(Annotation::coefficient, 0);
    const int k = coefficients_.count < most_coefficients ? coefficients_.count++ : 0;
    coefficients_.offsets[k] = value.value - origin;
    coefficients_.origins[k] = origin;
    return value;
  }

  // No peak can hide between the nodes of a coarse grid.
  TERCET_HD void assume_smooth() { pass_.declare(Annotation::smooth, 0); }

  template <class Of>
  TERCET_HD Stored<Real> parameters(Key name, int size, const Of& prior) {
    return draw_all({name}, size, prior);
  }

  // One for each category, named after it.
  template <class Of>
  TERCET_HD Stored<Real> parameters(Key name, const Indices& groups, const Of& prior) {
    return draw_all({name, -1, groups.slot}, groups.count(), prior);
  }

  // Rising values: the order statistics of draws from a constant prior.
  template <class Of>
  TERCET_HD Stored<Real> ordered(Key name, int size, const Of& of) {
    const auto one = of.at(0);
    static_assert(!decltype(one)::is_dependent && !Of::is_vector,
                  "the prior of ordered() must be constant, and one for all");
    const Prior prior = Of::Family::prior(one.a, one.b, one.c, one.d);
    require(prior.is_free(), "the prior of ordered() cannot be fixed", 0);
    const Array<Real> values = array(size);
    Real log_beyond = 0.0;  // Of the prior's mass above the last value.
    TERCET_UNROLL_SIZED
    for (int i = 0; i < size; ++i) {
      const Name own = {name, i};
      if (prior.kind == PriorKind::flat) {
        require(!prior.has_high(), "a flat prior of ordered() cannot have only an upper bound", 0);
        values[i] = i == 0 ? pass_.latent(own, true, [&] { return prior; })
                           : values[i - 1] + pass_.latent(own, true, [] { return flat(0, 1, 0); });
      } else {
        // The least of the n draws that are left has the cdf 1 - (1 - p)^n.
        log_beyond += log1p(-pass_.latent(own, true, [] { return uniform(0, 1); })) / (size - i);
        const Real unit = -expm1(log_beyond);
        const auto natural = prior.from_unit(unit.value);
        const auto value = prior.value(natural);
        const auto slope = exp(-prior.log_density(natural));
        values[i] = chain(value, prior.logarithmic ? slope * value : slope, unit);
      }
      pass_.output(own, OutputKind::parameter, values[i]);
    }
    return store(values);
  }

  // Computes an expression once, for a matrix product or for repeated use.
  template <Vector A>
  TERCET_HD Stored<Real> store(const A& a) {
    return pass_.store(a.size(), [&](int i) { return Real(element(a, i)); });
  }

  // Zeros.
  TERCET_HD Array<Real> array(int size) { return pass_.array(size); }

  // Adds the log density of data, which may be a vector.
  template <Operand X, class Of, class... Arguments>
  TERCET_HD void observe(const X& x, const Distribution<Of, Arguments...>& of,
                         int line = TERCET_CALLING_LINE) {
    pass_.at_line(line);
    pass_.observed(x);
    const int size = common_size(line, x, of.a, of.b, of.c, of.d);
    if (size < 0) return pass_.once(true, [&](auto& out) { score(out, x, of, 0); });
    if constexpr (!Distribution<Of, Arguments...>::has_vector_normalizer) {
      const auto normalizer = of.normalizer(0);
      pass_.each(size, normalizer, [&](auto& out, int i) { of.kernel(out, x, i); });
    } else if constexpr (Constant<decltype(of.normalizer(0))> && Pass::keeps_normalizers) {
      const double* normalizers = pass_.normalizers(size, [&](int i) { return of.normalizer(i); });
      pass_.each(size, 0.0, [&](auto& out, int i) {
        of.kernel(out, x, i);
        out.add(normalizers[i]);
      });
    } else {
      pass_.each(size, 0.0, [&](auto& out, int i) { score(out, x, of, i); });
    }
  }

  // Element i has the distribution function(i), which must change nothing outside itself.
  template <Vector X, class Function>
  requires requires(Function function) { function(0).at(0); }
  TERCET_HD void observe(const X& x, const Function& function, int line = TERCET_CALLING_LINE) {
    pass_.at_line(line);
    pass_.observed(x);
    pass_.each_row(x.size(), [&](auto& out, int i) { score(out, element(x, i), function(i), 0); });
  }

  // Element i is normal, and row_at(i) gives its Terms(). That must change nothing outside itself.
  template <Vector X, class RowAt>
  TERCET_HD void observe_linear(const X& x, const RowAt& row_at, int line = __builtin_LINE()) {
    using Row = decltype(row_at(0));
    static_assert(Constant<decltype(element(x, 0))>, "observe_linear() takes data");
    const int size = x.size();
    require(size == 0 || row_at(0).count == coefficients_.count,
            "observe_linear() needs one term for each coefficient()", line);
    require(!has_linear_rows_, "a model may call observe_linear() once", line);
    has_linear_rows_ = true;
    pass_.at_line(line);
    pass_.observed(x);
    const double* weights = nullptr;
    if constexpr (Row::has_constant_variance) {
      const auto weight_or_normalizer = [&](int i) {
        if (i < size) return 1.0 / row_at(i).variance;
        double sum = 0;
        for (int k = 0; k < size; ++k) sum -= 0.5 * log(two_pi * row_at(k).variance);
        return sum;
      };
      weights = pass_.precompute(size + 1, weight_or_normalizer, line);
    }
    const LinearRows<typename Real::Value, X, RowAt, Row> rows = {x, row_at, coefficients_,
                                                                  weights};
    if constexpr (Pass::has_outputs) {
      pass_.each_row(size, [&](auto& out, int i) {
        spend<Real>((2 + 2 * cost::slope) * coefficients_.count + cost::division);
        out.add(rows.log_like(i));
      });
    } else {
      pass_.linear_rows(rows);
    }
  }

  // Adds to the log likelihood. A number is one observation, and so is each element of a vector.
  template <Operand A>
  TERCET_HD void add(const A& a, int line = TERCET_CALLING_LINE) {
    pass_.at_line(line);
    if constexpr (Vector<A>) {
      pass_.each(a.size(), 0.0, [&](auto& out, int i) { out.add(element(a, i)); });
    } else {
      bool is_observation = true;
      if constexpr (Constant<A>) is_observation = a > -inf;  // Otherwise it excludes a region.
      pass_.once(is_observation, [&](auto& out) { out.add(a); });
    }
  }

  // As add(), for a term that belongs to no observation, such as a Jacobian.
  template <Operand A>
  TERCET_HD void add_log_prior(const A& a) {
    pass_.once(false, [&](auto& out) {
      if constexpr (Vector<A>) {
        for (int i = 0; i < a.size(); ++i) out.add(element(a, i));
      } else {
        out.add(a);
      }
    });
  }

  // Gives zero likelihood there, even if other terms are NaN.
  template <class Condition>
  TERCET_HD void exclude_if(const Condition& condition) {
    pass_.exclude(Real(select(condition, 1.0, 0.0)).value);
  }

  template <Operand A>
  TERCET_HD void derived(Key name, const A& a) {
    if constexpr (!Pass::has_outputs) {
      return;
    } else if constexpr (Vector<A>) {
      for (int i = 0; i < a.size(); ++i)
        pass_.output({name, i}, OutputKind::derived, element(a, i));
    } else {
      pass_.output({name}, OutputKind::derived, a);
    }
  }

  // A hand-written derivative: with_slopes(value, slope by x, x, slope by y, y, ...).
  template <Scalar Value, class... Rest>
  TERCET_HD Real with_slopes(const Value& value, const Rest&... rest) {
    return Real(typename Real::Value(raw(value)), slopes(rest...).track);
  }

  TERCET_HD bool has_idle_coefficients() const {
    return coefficients_.count > 0 && !has_linear_rows_;
  }

 private:
  TERCET_HD static Indices as_indices(const Slot& slot) {
    return {slot.values, slot.height, slot.width, slot.index};
  }

  template <Scalar Slope, Scalar A, class... Rest>
  TERCET_HD static Real slopes(const Slope& slope, const A& a, const Rest&... rest) {
    if constexpr (sizeof...(rest) == 0) {
      return chain(0.0, raw(slope), Real(a));
    } else {
      return chain(0.0, raw(slope), Real(a), 1.0, slopes(rest...));
    }
  }

  template <class Out, class X, class Of>
  TERCET_HD static void score(Out& out, const X& x, const Of& of, int i) {
    of.kernel(out, x, i);
    out.add(of.normalizer(i));
  }

  template <class Of>
  TERCET_HD Stored<Real> draw_all(Name name, int size, const Of& prior) {
    require(!Of::is_vector || prior.size(0) == size,
            "a vector of parameters and its prior's arguments differ in size", 0);
    const auto one = [&](int i) { return draw({name.key, i, name.labels}, prior.at(i)); };
    if constexpr (requires { requires !decltype(prior.at(0))::is_dependent; }) {
      return pass_.latents(name, size, one);
    } else {
      return pass_.store(size, one);
    }
  }

  template <class Of, class... Arguments>
  TERCET_HD Real draw(Name name, const Distribution<Of, Arguments...>& of) {
    if constexpr (!Distribution<Of, Arguments...>::is_dependent) {
      return pass_.latent(name, false, [&] { return Of::prior(of.a, of.b, of.c, of.d); });
    } else if constexpr (is_same<Of, family::Uniform<family::Span::flat>>) {
      return output(name, within(name, of.b, of.c));
    } else if constexpr (requires { Of::standard(of.c); }) {
      const Real latent = pass_.latent(name, true, [&] { return Of::standard(of.c); });
      if constexpr (family::can_be_centered<Of>) {
        pass_.declare(Annotation::centerable, 0);
        if (pass_.is_centered(name)) return output(name, as_centered(latent, of));
      }
      return output(name, Of::place(latent, of.a, of.b, of.c));
    } else {
      return draw(name, centered(of));
    }
  }

  // The latent is then the parameter itself, or the logarithm of a log-normal one.
  template <class Of, class... Arguments>
  TERCET_HD Real as_centered(const Real& latent, const Distribution<Of, Arguments...>& of) {
    if constexpr (is_same<Of, family::LogNormal>) {
      pass_.once(false, [&](auto& out) { score(out, latent, Normal(of.a, of.b), 0); });
      return exp(latent);
    } else {
      pass_.once(false, [&](auto& out) { score(out, latent, of, 0); });
      return latent;
    }
  }

  // Flat over the support, with the density as a term. Samplers cannot draw from it.
  template <class Of, class... Arguments>
  TERCET_HD Real draw(Name name, const Centered<Distribution<Of, Arguments...>>& prior) {
    const auto& of = prior.inner;
    Real x;
    if constexpr (is_same<Of, family::TruncatedNormal>) {
      x = output(name, within(name, of.c, of.d));
    } else if constexpr (requires { Of::is_uniform; }) {
      x = output(name, within(name, of.b, of.c));
    } else if constexpr (requires { Of::standard(1.0); } && !is_same<Of, family::LogUniform>) {
      const bool positive = is_same<Of, family::LogNormal> || Of::standard(1.0).has_low();
      x = pass_.latent(name, true, [&] { return flat(0, 1, positive ? 0 : -inf); });
      output(name, x);
    } else {
      static_assert(is_same<Of, family::Beta>, "this prior cannot be centred");
      x = output(name, within(name, 0.0, 1.0));
    }
    pass_.prior_is_in_likelihood(name);
    pass_.declare(Annotation::centered, 0);
    pass_.once(false, [&](auto& out) { score(out, x, of, 0); });
    return x;
  }

  // A parameter of density 1 between two bounds, either of which may be an infinite constant.
  template <class Low, class High>
  TERCET_HD Real within(Name name, const Low& low, const High& high) {
    const bool has_low = is_finite(low);
    const bool has_high = is_finite(high);
    if (has_low && has_high) {
      pass_.prior_is_in_likelihood(name);
      pass_.once(false, [&](auto& out) { out.add(log(high - low)); });
      return low + (high - low) * pass_.latent(name, true, [] { return uniform(0, 1); });
    }
    const Real z =
        pass_.latent(name, true, [&] { return flat(0, 1, has_low || has_high ? 0 : -inf); });
    return has_low ? Real(low + z) : has_high ? Real(high - z) : z;
  }

  template <class Bound>
  TERCET_HD static bool is_finite([[maybe_unused]] const Bound& bound) {
    if constexpr (is_number<Bound>) {
      return true;
    } else {
      return fabs(bound) < inf;
    }
  }

  TERCET_HD Real output(Name name, const Real& value) {
    pass_.output(name, OutputKind::parameter, value);
    return value;
  }

  Pass& pass_;
  Coefficients<typename Real::Value> coefficients_;
  bool has_linear_rows_ = false;
};

}  // namespace tercet::model
