// The methods of python/tercet/numerics.py, on doubles or on cells of a graph.
//
// Each takes a matrix with all the numbers of one case in a row, and gives a number for each row.
#include "python/bindings/numerics.hpp"

#include <nanobind/stl/vector.h>

#include <variant>

#include "host/base/refuse.hpp"
#include "kernels/model/numerics/gaussian_process.hpp"
#include "kernels/model/numerics/hidden_markov.hpp"
#include "kernels/model/numerics/kepler.hpp"
#include "python/bindings/traced_number.hpp"

namespace tercet::python {
namespace {

namespace numerics = model::numerics;

template <class Method>
nb::object for_each_case(graph::Graph* graph, const InArray& cases, const Method& method) {
  const std::size_t width = cases.shape(1);
  std::vector<double> results(cases.shape(0));
  std::vector<TracedNumber> traced(graph != nullptr ? width : 0);
  for (std::size_t k = 0; k < results.size(); ++k) {
    const double* row = cases.data() + k * width;
    for (std::size_t j = 0; j < traced.size(); ++j) traced[j] = {row[j], graph};
    results[k] = graph != nullptr ? method(std::as_const(traced).data()).cell() : method(row);
  }
  return to_numpy(std::move(results), {cases.shape(0)});
}

// A sum of covariances whose kinds are known only at run time.
template <class T>
class ListedCovariances {
  template <class... Kinds>
  struct OneOf {
    using Term = std::variant<Kinds...>;
    using Step = std::variant<typename Kinds::Step...>;
  };
  using Kinds = OneOf<numerics::Matern<T, 1>, numerics::Matern<T, 2>, numerics::Matern<T, 3>,
                      numerics::DampedOscillator<T>>;

 public:
  static constexpr int most_states = 32;

  // Returns the end of the term's arguments. The kinds count as in the list above.
  const T* add(int kind, const T* x) {
    if (kind == 0) terms_.emplace_back(numerics::Matern<T, 1>(x[0], x[1]));
    if (kind == 1) terms_.emplace_back(numerics::Matern<T, 2>(x[0], x[1]));
    if (kind == 2) terms_.emplace_back(numerics::Matern<T, 3>(x[0], x[1]));
    if (kind == 3) terms_.emplace_back(numerics::DampedOscillator<T>(x[0], x[1], x[2]));
    starts_.push_back(states_);
    states_ += std::visit([](const auto& term) { return term.states(); }, terms_.back());
    if (states_ > most_states) {
      refuse(
          "the kernel has more than {} states. Matern12 has 1, Matern52 has 3, and the others 2.",
          most_states);
    }
    steps_.emplace_back();
    return x + (kind == 3 ? 3 : 2);
  }

  int states() const { return states_; }

  void fill(T* g) const {
    for (std::size_t k = 0; k < terms_.size(); ++k)
      std::visit([&](const auto& term) { term.fill(g + starts_[k]); }, terms_[k]);
  }

  T read(const T* v) const {
    T total(0.0);
    for (const int start : starts_) total += v[start];
    return total;
  }

  // It holds until the next call.
  auto step(double distance) const {
    for (std::size_t k = 0; k < terms_.size(); ++k)
      std::visit([&](const auto& term) { steps_[k] = term.step(distance); }, terms_[k]);
    return [this](T* v) {
      for (std::size_t k = 0; k < steps_.size(); ++k)
        std::visit([&](const auto& own) { own(v + starts_[k]); }, steps_[k]);
    };
  }

 private:
  std::vector<typename Kinds::Term> terms_;
  mutable std::vector<typename Kinds::Step> steps_;
  std::vector<int> starts_;
  int states_ = 0;
};

// A case has the terms' arguments, the residuals and the noise.
nb::object gp_cases(graph::Graph* graph, const InArray& cases, const std::vector<int>& kinds,
                    const InArray& gaps) {
  const auto n = static_cast<int>(gaps.size());
  return for_each_case(graph, cases, [&]<class T>(const T* x) {
    ListedCovariances<T> kernel;
    for (const int kind : kinds) x = kernel.add(kind, x);
    return numerics::filtered_log_density<T>(kernel, n, [&](int k) {
      return numerics::SeriesRow<T>{gaps.data()[k], x[k], x[n + k] * x[n + k]};
    });
  });
}

// A case has the initial chances, the transitions and the log emissions.
nb::object hmm_cases(graph::Graph* graph, const InArray& cases, int states, int steps) {
  return for_each_case(graph, cases, [&]<class T>(const T* x) {
    std::vector<T> chances(x, x + states);
    std::vector<T> weights(states);
    const T* emissions = x + states + states * states;
    return numerics::forward_log_likelihood(
        states, steps, chances.data(), weights.data(), x + states,
        [&](int t, int k) { return emissions[i64{t} * states + k]; });
  });
}

nb::object anomaly_cases(graph::Graph* graph, const InArray& cases, bool is_true) {
  return for_each_case(graph, cases, [&](const auto* x) {
    return is_true ? numerics::true_anomaly_of(x[0], x[1])
                   : numerics::eccentric_anomaly_of(x[0], x[1]);
  });
}

nb::object velocity_cases(graph::Graph* graph, const InArray& cases) {
  return for_each_case(graph, cases, []<class T>(const T* x) {
    return numerics::Orbit<T>::of(x[1], x[2], x[3], x[4], x[5]).velocity(x[0]);
  });
}

}  // namespace

void bind_numerics(nb::module_& module) {
  const auto graph = nb::arg().none();
  module.def("gp_cases", gp_cases, graph, nb::arg(), nb::arg(), nb::arg());
  module.def("hmm_cases", hmm_cases, graph, nb::arg(), nb::arg(), nb::arg());
  module.def("anomaly_cases", anomaly_cases, graph, nb::arg(), nb::arg());
  module.def("velocity_cases", velocity_cases, graph, nb::arg());
}

}  // namespace tercet::python
