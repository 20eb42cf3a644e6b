// The two passes that run a model on plain doubles: one declares it, the other records its outputs.
#pragma once

#include "host/program/interface.hpp"

namespace tercet::model {

using PlainReal = Number<double, Untracked>;

class Declaring {
 public:
  using Real = PlainReal;
  static constexpr bool has_outputs = true;

  explicit Declaring(Declarations& host) : host_(host) {}
  Declaring(const Declaring&) = delete;
  Declaring& operator=(const Declaring&) = delete;

  ~Declaring() {
    while (const Block* block = blocks_) {
      blocks_ = block->next;
      delete[] block->items;
      delete block;
    }
  }

  Slot data(const char* name, DataKind kind) { return host_.data(name, kind); }

  template <class Function>
  const double* precompute(int size, const Function& function) {
    require(!in_loop_, "read data and precompute outside the function that observe() is given", 0);
    double* values = host_.add_column(size);
    for (int i = 0; i < size; ++i) values[i] = function(i);
    return values;
  }

  template <class MakePrior>
  Real latent(Name name, bool hidden, const MakePrior& make_prior) {
    require(!in_loop_, "declare parameters outside the function that observe() is given", 0);
    return host_.latent(name, hidden, make_prior());
  }

  template <class Draw>
  Stored<Real> latents(int size, const Draw& draw) {
    return store(size, draw);
  }

  template <class Element>
  Stored<Real> store(int size, const Element& element) {
    static_assert(sizeof(Real) == sizeof(double));
    const Array<Real> items = array(size);
    for (int i = 0; i < size; ++i) items[i] = element(i);
    return {&items.items->value, nullptr, size};
  }

  Array<Real> array(int size) {
    host_.storage(size);
    blocks_ = new Block{new Real[size + 1], blocks_};
    return {blocks_->items, size};
  }

  template <class A>
  void output(Name name, OutputKind kind, const A& /*value*/) {
    host_.output(name, kind);
  }

  template <class X>
  void observed([[maybe_unused]] const X& x) {
    if constexpr (Constant<decltype(element(x, 0))>) {
      for (int i = 0; i < (Vector<X> ? common_size(0, x) : 1); ++i) host_.observed(element(x, i));
    }
  }

  void prior_is_in_likelihood(Name name) { host_.prior_is_in_likelihood(name); }
  void exclude(double /*where*/) {}

  template <class Score>
  void once(bool is_observation, const Score& score) {
    host_.observations(is_observation ? 1 : 0);
    score(total_);
  }

  // The terms are computed for the checks that they make on the way.
  template <class Common, class Score>
  void each(int size, const Common& /*common*/, const Score& score) {
    host_.observations(size);
    in_loop_ = true;
    for (int i = 0; i < size; ++i) score(total_, i);
    in_loop_ = false;
  }

 private:
  struct Block {
    Real* items;
    Block* next;
  };

  Declarations& host_;
  Block* blocks_ = nullptr;
  Total<Real> total_;
  bool in_loop_ = false;
};

class Recording : public Replay<PlainReal> {
 public:
  static constexpr bool has_outputs = true;

  Recording(const Layout& layout, const double* latents, void* cells, double* outputs,
            double* pointwise)
      : Replay(layout, latents, cells),
        outputs_(outputs),
        outputs_end_(outputs + layout.outputs),
        pointwise_(pointwise),
        pointwise_end_(pointwise != nullptr ? pointwise + layout.observations : nullptr) {}

  template <class A>
  void output(Name /*name*/, OutputKind /*kind*/, const A& value) {
    if (outputs_ != outputs_end_) *outputs_++ = raw(value);
  }

  void exclude(double /*where*/) {}

  template <class Score>
  void once(bool is_observation, const Score& score) {
    each(is_observation ? 1 : 0, 0.0, [&](auto& out, int /*i*/) { score(out); });
  }

  template <class Common, class Score>
  void each(int size, const Common& common, const Score& score) {
    for (int i = 0; i < size && pointwise_ != pointwise_end_; ++i) {
      Total<Real> term;
      score(term, i);
      *pointwise_++ = term.value + raw(common);
    }
  }

 private:
  double* outputs_;
  double* outputs_end_;
  double* pointwise_;
  double* pointwise_end_;
};

template <class Program>
constexpr ScalarProgram scalar_program() {
  return {[](Declarations& host) {
            Declaring pass(host);
            Context<Declaring> context(pass);
            Program::define(context);
          },
          [](const Layout& layout, const double* latents, void* cells, double* outputs,
             double* pointwise) {
            Recording pass(layout, latents, cells, outputs, pointwise);
            Context<Recording> context(pass);
            Program::define(context);
          }};
}

}  // namespace tercet::model
