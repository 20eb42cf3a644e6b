// The `m` of a model: its source of data and parameters, and the sink of its terms.
//
// One function, the model, is run by several kinds of pass. They find data and parameters by the
// hash of their names, since compilers differ in the order in which they evaluate arguments.
#pragma once

#include "kernels/model/joint_priors.hpp"
#include "kernels/model/linear_rows.hpp"
#include "kernels/model/numerics/short_vector.hpp"
#include "kernels/model/ordered.hpp"
#include "kernels/model/pick.hpp"

namespace tercet::model {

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
    static_assert(!family::Joint<Of>, "this is the prior of a vector: use parameters()");
    static_assert(!Of::is_vector,
                  "the prior of one parameter cannot hold a vector: use parameters()");
    return drawing::draw(pass_, {name}, prior.at(0));
  }

  // The likelihood has peaks all along its range. `span` is the range of what multiplies it to give
  // cycles.
  template <class Of>
  TERCET_HD Real frequency(Key name, const Of& prior, double span) {
    static_assert(drawing::is_own_latent<Of>,
                  "the prior of frequency() must be constant, continuous and not truncated()");
    const Real value = parameter(name, prior);
    pass_.declare(Annotation::frequency, span);
    return value;
  }

  // The next coefficient of observe_linear(). Its term there multiplies its distance from `origin`.
  template <class Of>
  TERCET_HD auto coefficient(Key name, const Of& prior, double origin = 0) {
    static_assert(drawing::is_own_latent<Of>,
                  "the prior of coefficient() must be constant, continuous and not truncated()");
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

  // Rising values: draws from the prior, given that they fall in order.
  template <family::Univariate Of>
  TERCET_HD Stored<Real> ordered(Key name, int size, const Of& prior) {
    return drawing::ordered(pass_, name, size, prior);
  }

  // The same, with a prior for each.
  template <family::Univariate... Of>
  TERCET_HD Stored<Real> ordered(Key name, const Of&... priors) {
    const Prior each[] = {drawing::prior_in_order(priors.at(0))...};
    return drawing::ordered_unequal(pass_, name, sizeof...(Of), [&](int i) { return each[i]; });
  }

  // Positive numbers that sum to 1. `size` is a number or categories.
  template <class Size, class Alpha = double>
  TERCET_HD Stored<Real> simplex(Key name, const Size& size,
                                 const family::Dirichlet<Alpha>& prior = {{}, 1.0}) {
    return parameters(name, size, prior);
  }

  template <class Eta = double>
  TERCET_HD family::Correlation<Real> correlation(Key name, int size,
                                                  const family::LKJ<Eta>& prior = {1.0}) {
    return drawing::correlation(pass_, name, size, prior.eta);
  }

  // A matrix whose rows each have this multivariate normal prior.
  template <class Of>
  TERCET_HD family::StoredRows<Real> parameter_rows(Key name, int rows, const Of& prior) {
    return drawing::rows(pass_, {name}, rows, prior.prepared(*this));
  }

  template <class Of>
  TERCET_HD family::StoredRows<Real> parameter_rows(Key name, const Indices& groups,
                                                    const Of& prior) {
    return drawing::rows(pass_, {name, -1, groups.slot}, groups.count(), prior.prepared(*this));
  }

  // A column that may have missing values. Those become parameters with this distribution as their
  // prior, and the others are observed from it. It may be a function of the row.
  template <class Of>
  TERCET_HD auto impute(Key name, const Of& of, int line = TERCET_CALLING_LINE) {
    const Slot slot = pass_.data(name, DataKind::column_with_gaps);
    const int size = slot.height;
    const int gaps = size > 0 ? slot.width : 0;
    const Column values = {slot.values, size};
    const Column places = {slot.values + size, size};
    const Indices present = {slot.values + 2 * i64{size}, size - gaps, size, -1};
    const Indices absent = {present.values + present.size(), gaps, size, -1};
    const auto of_row = [&](int i) {
      if constexpr (family::Univariate<Of>) {
        require(!Of::is_vector || of.size(line) == size, "two vectors differ in size", line);
        return of.at(i);
      } else {
        return of(i).at(0);
      }
    };
    const Stored<Real> filled = pass_.store(gaps, [&](int k) {
      return drawing::draw(pass_, {name, k, slot.index}, of_row(absent[k]));
    });
    observe(
        values[present], [&](int k) { return drawing::uncentered(of_row(present[k])); }, line);
    return lazy(size, [values, places, filled](int i) {
      return places[i] < 0 ? Real(values[i]) : filled[static_cast<int>(places[i])];
    });
  }

  // Computes an expression once, for a matrix product or for repeated use.
  template <Vector A>
  TERCET_HD Stored<Real> store(const A& a) {
    return pass_.store(a.size(), [&](int i) { return Real(element(a, i)); });
  }

  // Zeros.
  TERCET_HD Array<Real> array(int size) { return pass_.array(size); }

  // Adds the log density of data, which may be a vector.
  template <Operand X, family::Univariate Of>
  TERCET_HD void observe(const X& x, const Of& of, int line = TERCET_CALLING_LINE) {
    pass_.at_line(line);
    pass_.observed(x);
    const int size = family::merged_size(line, common_size(line, x), of.size(line));
    if (size < 0) return pass_.once(true, [&](auto& out) { family::score(out, x, of, 0); });
    if constexpr (!Of::has_vector_normalizer) {
      const auto normalizer = of.normalizer(x, 0);
      pass_.each(size, normalizer, [&](auto& out, int i) { of.kernel(out, x, i); });
    } else if constexpr (Constant<decltype(of.normalizer(x, 0))> && Pass::keeps_normalizers) {
      const double* normalizers =
          pass_.normalizers(size, [&](int i) { return of.normalizer(x, i); });
      pass_.each(size, 0.0, [&](auto& out, int i) {
        of.kernel(out, x, i);
        out.add(normalizers[i]);
      });
    } else {
      pass_.each(size, 0.0, [&](auto& out, int i) { family::score(out, x, of, i); });
    }
  }

  // Categories or indices, as outcomes from 0.
  template <class Of>
  TERCET_HD void observe(const Indices& x, const Of& of, int line = TERCET_CALLING_LINE) {
    observe(Column{x.values, x.size()}, of, line);
  }

  // The whole vector is one observation.
  template <Vector X, family::Joint Of>
  TERCET_HD void observe(const X& x, const Of& of, int line = TERCET_CALLING_LINE) {
    const auto term = log_density(*this, of, x);
    pass_.observed(x);
    add(term, line);
  }

  // Each row is one observation. `of` is a distribution of vectors, or a function of the row.
  template <class Of>
  TERCET_HD void observe(const Matrix& x, const Of& of, int line = TERCET_CALLING_LINE) {
    static_assert(!family::Univariate<Of>,
                  "the rows of a matrix need a distribution of vectors, such as MultiNormal(). For "
                  "single numbers, observe each X.row(i)");
    pass_.at_line(line);
    pass_.observed(Column{x.values, x.rows() * x.columns()});
    const ArrayView<Real> work = array(x.columns());
    if constexpr (family::Joint<Of>) {
      const auto ready = of.prepared(*this);
      pass_.each(x.rows(), ready.normalizer(x.columns()),
                 [&](auto& out, int i) { out.add(ready.kernel(x.row(i), work)); });
    } else {
      pass_.each_row(x.rows(), [&](auto& out, int i) {
        const auto own = of(i);
        out.add(own.normalizer(x.columns()) + own.kernel(x.row(i), work));
      });
    }
  }

  // Element i has the distribution function(i), which must change nothing outside itself.
  template <Vector X, class Function>
  requires requires(Function function) { function(0).at(0); }
  TERCET_HD void observe(const X& x, const Function& function, int line = TERCET_CALLING_LINE) {
    pass_.at_line(line);
    pass_.observed(x);
    pass_.each_row(x.size(),
                   [&](auto& out, int i) { family::score(out, element(x, i), function(i), 0); });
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

  template <class Of>
  TERCET_HD Stored<Real> draw_all(Name name, int size, const Of& prior) {
    if constexpr (family::Joint<Of>) {
      return drawing::jointly(pass_, name, size, prior.prepared(*this));
    } else {
      return drawing::each(pass_, name, size, prior);
    }
  }

  Pass& pass_;
  Coefficients<typename Real::Value> coefficients_;
  bool has_linear_rows_ = false;
};

}  // namespace tercet::model
