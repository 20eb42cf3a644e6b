// From a model's definition to the members that kernels/posterior.hpp asks for.
#pragma once

#include "kernels/model/evaluation.hpp"

namespace tercet::model {

// Forward mode costs in proportion to the parameters, and reverse mode a fixed few times the value.
inline constexpr int most_forward_parameters = 5;

// Returns the log likelihood that the pass finds.
template <class Program, class Pass>
TERCET_HD auto run_pass(Pass& pass) {
  Context<Pass> context(pass);
  Program::define(context);
  return pass.finish();
}

// Runs the model in `cells`, and for reverse mode on `tape`.
template <class Program, class Real, class V = typename Real::Value>
TERCET_HD V evaluate_inline(const Layout& layout, Share share, const V* latents,
                            typename Real::Value* gradient, void* cells,
                            Tape<typename Real::Value>* tape) {
  Evaluation<Real> pass(layout, share, latents, gradient, cells, tape);
  return run_pass<Program>(pass);
}

// Out of line it compiles faster, since the value serves several spaces.
template <class Program, class Real, class V = typename Real::Value>
TERCET_OUT_OF_LINE TERCET_FLATTEN V evaluate(const Layout& layout, Share share, const V* latents,
                                             typename Real::Value* gradient, void* cells,
                                             Tape<typename Real::Value>* tape) {
  return evaluate_inline<Program, Real>(layout, share, latents, gradient, cells, tape);
}

// The pass that states the likelihood as a quadratic form in the coefficients.
template <class V, int capacity>
class Collapsing : public Evaluation<Number<V, Untracked>> {
 public:
  TERCET_HD Collapsing(const Layout& layout, const V* latents, void* cells,
                       LinearSystem<V, capacity>& system)
      : Evaluation<Number<V, Untracked>>(layout, {}, latents, nullptr, cells, nullptr),
        system_(system) {
    system.constant = V(0.0);
  }

  template <class Rows>
  TERCET_HD void linear_rows(const Rows& rows) {
    rows.fill(system_);
  }

 private:
  LinearSystem<V, capacity>& system_;
};

// What kernels share, for up to `capacity` latents, of which up to `linear` are coefficients.
template <class Definition, int capacity, int linear>
struct KernelBase : Layout {
  using Program = Definition;
  static constexpr int max_size = capacity;
  static constexpr int max_linear = linear;

  // For a model that fills both capacities.
  template <class V>
  using Dual = Number<V, Forward<V, (capacity > linear ? capacity - linear : 1)>>;

  TERCET_HD int linear_count() const { return coefficients; }
  TERCET_HD int linear_index(int k) const { return first_coefficient + k; }

  template <class V>
  TERCET_HD void collapse(const V* parameters, void* memory,
                          LinearSystem<V, linear>& system) const {
    Collapsing<V, linear> pass(*this, parameters, memory, system);
    const V rest = run_pass<Program>(pass);
    system.constant += rest;
  }
};

// A model that is compiled with Tercet, for both processors. It stores no vectors, and has just
// `others` parameters besides its `fewest` to `most` coefficients.
template <class Program, int others, int fewest = 0, int most = fewest>
struct BuiltInKernel : KernelBase<Program, others + most, most> {
  using Base = KernelBase<Program, others + most, most>;

  TERCET_HD int linear_count() const { return fewest == most ? most : this->coefficients; }
  TERCET_HD int size() const { return others + linear_count(); }

  template <class V>
  TERCET_HD V log_like(const V* parameters, Share share = {}) const {
    return evaluate_inline<Program, Number<V, Untracked>>(*this, share, parameters, nullptr,
                                                          nullptr, nullptr);
  }

  template <class V>
  TERCET_HD V log_like(const V* parameters, V* gradient, Share share = {}) const {
    return evaluate_inline<Program, typename Base::template Dual<V>>(*this, share, parameters,
                                                                     gradient, nullptr, nullptr);
  }

  template <class V>
  TERCET_HD void linear_system(const V* parameters, LinearSystem<V, most>& system) const {
    this->collapse(parameters, nullptr, system);
  }
};

}  // namespace tercet::model
