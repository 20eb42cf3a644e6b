// One of the outcomes 0 to n - 1. Its vector is one argument, not one for each observation.
#pragma once

#include "kernels/model/univariate.hpp"

namespace tercet::model {
namespace family {

// The weights, or their logarithms, need not be normalised.
template <bool of_logs, Vector Weights>
struct Categorical {
  using IsUnivariate = void;
  Weights weights;

  static constexpr bool is_whole = true;
  static constexpr bool is_vector = false;
  static constexpr bool has_vector_normalizer = false;
  static constexpr bool is_dependent = true;

  TERCET_HD static int size(int /*line*/) { return -1; }
  TERCET_HD Categorical at(int /*i*/) const { return *this; }

  template <class X>
  TERCET_HD auto normalizer(const X& /*x*/, int /*i*/) const {
    return -log_sum([](int /*k*/) { return true; });
  }

  template <class Out, class X>
  TERCET_HD void kernel(Out& out, const X& x, int i) const {
    const auto outcome = element(x, i);
    if constexpr (Constant<decltype(element(x, i))>) {
      require(outcome >= 0 && outcome <= high() && outcome == rint(outcome),
              "a categorical outcome is not a whole number from 0 to n - 1, for n chances. Read "
              "outcomes that count from 1 with m.indices(name, 1), and labels with m.categories()",
              0);
      const auto weight = element(weights, static_cast<int>(outcome));
      out.add(of_logs ? weight : log(weight));
    } else {
      out.add(log_sum([&](int k) { return outcome == k; }));
    }
  }

  TERCET_HD auto number() const { return element(weights, 0); }
  TERCET_HD static double low() { return 0; }
  TERCET_HD double high() const { return weights.size() - 1; }

  template <bool above, class X>
  TERCET_HD auto inner_log_tail(const X& x) const {
    return log_sum([&](int k) { return above ? x < k : x >= k; }) + normalizer(0, 0);
  }

  TERCET_HD auto without_slopes() const {
    const auto values = lazy(weights.size(), [*this](int k) { return plain(element(weights, k)); });
    return Categorical<of_logs, decltype(hold(values))>{values};
  }

 private:
  // Of the weights of the outcomes that are included.
  template <class Includes>
  TERCET_HD auto log_sum(const Includes& includes) const {
    using Result = decltype(select(includes(0), number(), 0.0));
    Result total = 0.0;
    if constexpr (of_logs) {
      decltype(plain(total)) top = -1e300;
      for (int k = 0; k < weights.size(); ++k)
        top = maximum(top, select(includes(k), plain(element(weights, k)), -inf));
      for (int k = 0; k < weights.size(); ++k)
        total += select(includes(k), exp(element(weights, k) - top), 0.0);
      return top + log(total);
    } else {
      for (int k = 0; k < weights.size(); ++k) {
        const auto weight = element(weights, k);
        total += select(includes(k), valid_if(weight >= 0.0, weight), 0.0);
      }
      return log(total);
    }
  }
};

}  // namespace family

template <Vector Chances>
TERCET_HD auto Categorical(const Chances& chances) {
  return family::Categorical<false, decltype(hold(chances))>{hold(chances)};
}

// The chances are the softmax of the vector.
template <Vector Logits>
TERCET_HD auto CategoricalLogit(const Logits& logits) {
  return family::Categorical<true, decltype(hold(logits))>{hold(logits)};
}

}  // namespace tercet::model
