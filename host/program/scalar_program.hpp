// The two passes that run a model on plain doubles: one declares it, the other records its outputs.
#pragma once

#include "host/program/interface.hpp"

namespace tercet::model {

using PlainReal = Number<double, Untracked>;

class Declaring {
 public:
  using Real = PlainReal;
  static constexpr bool keeps_normalizers = true;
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

  Slot data(Key name, DataKind kind) { return host_.data(name, kind); }

  template <class Function>
  const double* precompute(int size, const Function& function, int line) {
    require_outside_loops(line);
    return fill(host_.add_column(size, line), size, function);
  }

  template <class Function>
  const double* normalizers(int size, const Function& function) {
    return fill(host_.add_normalizers(size), size, function);
  }

  template <class MakePrior>
  Real latent(Name name, bool hidden, const MakePrior& make_prior) {
    require_outside_loops(0);
    return host_.latent(name, hidden, make_prior());
  }

  template <class Draw>
  Stored<Real> latents(Name /*name*/, int size, const Draw& draw) {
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
    require_outside_loops(0);
    host_.storage(size);
    blocks_ = new Block{new Real[size + 1], blocks_};
    return {blocks_->items, size};
  }

  template <class A>
  void output(Name name, OutputKind kind, const A& value) {
    require_outside_loops(0);
    host_.output(name, kind);
    host_.trace(-1, raw(value));
  }

  template <class X>
  void observed([[maybe_unused]] const X& x) {
    if constexpr (Constant<decltype(element(x, 0))>) {
      for (int i = 0; i < (Vector<X> ? common_size(0, x) : 1); ++i) host_.observed(element(x, i));
    }
  }

  void prior_is_in_likelihood(Name name) { host_.prior_is_in_likelihood(name); }

  void declare(Trait trait, double span) { host_.declare(trait, span); }

  void exclude(double where) {
    require_outside_loops(0);
    host_.trace(-1, where);
  }

  template <class Score>
  void once(bool is_observation, const Score& score) {
    host_.observations(is_observation ? 1 : 0);
    run_rows(1, -1, [&](auto& out, int /*i*/) { score(out); });
  }

  template <class Common, class Score>
  void each(int size, const Common& common, const Score& score) {
    host_.observations(size);
    host_.trace(-1, raw(common));
    run_rows(size, -1, score);
  }

  template <class Score>
  void each_row(int size, const Score& score) {
    host_.observations(size);
    run_rows(size, row_loops_++, score);
  }

 private:
  void require_outside_loops(int line) const {
    require(!in_loop_,
            "a function given to observe() or precompute() may use m only to read data. Move the "
            "rest outside it",
            line);
  }

  template <class Function>
  const double* fill(double* values, int size, const Function& function) {
    in_loop_ = true;
    for (int i = 0; i < size; ++i) values[i] = function(i);
    in_loop_ = false;
    return values;
  }

  template <class Score>
  void run_rows(int size, int loop, const Score& score) {
    require_outside_loops(0);
    const RowOrder order = loop < 0 ? RowOrder::forwards : host_.row_order(loop);
    in_loop_ = true;
    for (int k = 0; k < size && order != RowOrder::skip; ++k) {
      Total<Real> term;
      score(term, order == RowOrder::forwards ? k : size - 1 - k);
      host_.trace(loop, term.value());
    }
    in_loop_ = false;
  }

  struct Block {
    Real* items;
    Block* next;
  };

  Declarations& host_;
  Block* blocks_ = nullptr;
  int row_loops_ = 0;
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
      *pointwise_++ = term.value() + raw(common);
    }
  }

  template <class Score>
  void each_row(int size, const Score& score) {
    each(size, 0.0, score);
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
            require(!context.has_idle_coefficients(),
                    "coefficient() needs observe_linear(). Use parameter() otherwise", 0);
          },
          [](const Layout& layout, const double* latents, void* cells, double* outputs,
             double* pointwise) {
            Recording pass(layout, latents, cells, outputs, pointwise);
            Context<Recording> context(pass);
            Program::define(context);
          }};
}

}  // namespace tercet::model
