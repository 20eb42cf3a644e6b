// A model on plain doubles: the pass that declares it, and the one that records its outputs.
#pragma once

#include "host/models/header/interface.hpp"
#include "kernels/model/recording.hpp"

namespace tercet::model {

// What the declaring pass on this thread has seen its numbers do.
struct Tally {
  Declarations* host;
  double operations;
  RowPlace row;
};

struct Counting : Untracked {
  static constexpr bool counts = true;
  static inline thread_local Tally tally;

  static void spend(double operations) { tally.operations += operations; }

  static void multiply(ProductKind kind, const double* row, const double* vector) {
    tally.host->product(kind, row, vector, tally.row);
  }
};

class Declaring {
 public:
  using Real = Number<double, Counting>;
  static constexpr bool keeps_normalizers = true;
  static constexpr bool has_outputs = true;

  explicit Declaring(Declarations& host) : host_(host) { Counting::tally = {&host, 0, {}}; }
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

  void require_valid(Name name, const Prior& prior) { host_.require_valid(name, prior); }

  template <class PriorAt>
  double log_chance_of_order(int size, const PriorAt& prior_at) {
    // <memory> would add to every model's compile time.
    struct Owner {
      Prior* priors;
      ~Owner() { delete[] priors; }
    };
    const Owner all = {new Prior[size > 0 ? size : 0]};
    for (int i = 0; i < size; ++i) all.priors[i] = prior_at(i);
    return host_.log_chance_of_order(all.priors, size);
  }

  template <class MakePrior>
  Real latent(Name name, bool hidden, const MakePrior& make_prior) {
    require_outside_loops(0);
    return host_.latent(name, hidden, make_prior());
  }

  template <class Draw>
  Stored<Real> latents(Name /*name*/, int size, const Draw& draw) {
    const Stored<Real> run = store(size, draw);
    host_.latent_run(run.values, size);
    return run;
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

  void at_line(int /*line*/) {}

  template <class X>
  void observed([[maybe_unused]] const X& x) {
    if constexpr (Constant<decltype(element(x, 0))>) {
      for (int i = 0; i < (Vector<X> ? common_size(0, x) : 1); ++i) host_.observed(element(x, i));
    }
  }

  void prior_is_in_likelihood(Name name) { host_.prior_is_in_likelihood(name); }

  static bool is_centered(Name /*name*/) { return false; }

  void declare(Annotation annotation, double span) { host_.declare(annotation, span); }

  void exclude(double where) {
    require_outside_loops(0);
    host_.trace(-1, where);
  }

  template <class Score>
  void once(bool is_observation, const Score& score) {
    host_.observations(is_observation ? 1 : 0);
    run_rows(1, -1, false, [&](auto& out, int /*i*/) { score(out); });
  }

  template <class Common, class Score>
  void each(int size, const Common& common, const Score& score) {
    host_.observations(size);
    host_.trace(-1, raw(common));
    run_rows(size, -1, true, score);
  }

  template <class Score>
  void each_row(int size, const Score& score) {
    host_.observations(size);
    run_rows(size, row_loops_++, true, score);
  }

  void finish() { host_.operations(Counting::tally.operations, row_operations_); }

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

  // `is_shared` says that shards divide the rows.
  template <class Score>
  void run_rows(int size, int loop, bool is_shared, const Score& score) {
    require_outside_loops(0);
    const RowOrder order = loop < 0 ? RowOrder::forwards : host_.row_order(loop);
    Tally& tally = Counting::tally;
    const double before = tally.operations;
    in_loop_ = true;
    for (int k = 0; k < size && order != RowOrder::skip; ++k) {
      Total<Real> term;
      const int i = order == RowOrder::forwards ? k : size - 1 - k;
      if (is_shared) tally.row = {i, size};
      score(term, i);
      host_.trace(loop, term.value());
    }
    tally.row = {};
    if (is_shared) row_operations_ += tally.operations - before;
    in_loop_ = false;
  }

  struct Block {
    Real* items;
    Block* next;
  };

  Declarations& host_;
  Block* blocks_ = nullptr;
  double row_operations_ = 0;
  int row_loops_ = 0;
  bool in_loop_ = false;
};

template <class Program>
constexpr ScalarProgram scalar_program() {
  return {[](Declarations& host) {
            Declaring pass(host);
            Context<Declaring> context(pass);
            Program::define(context);
            require(!context.has_idle_coefficients(),
                    "coefficient() needs observe_linear(). Use parameter() otherwise", 0);
            pass.finish();
          },
          [](const Layout& layout, const double* latents, void* cells, double* outputs,
             Observations* pointwise) {
            record_outputs<Program>(layout, latents, cells, outputs, 1, pointwise);
          }};
}

}  // namespace tercet::model
