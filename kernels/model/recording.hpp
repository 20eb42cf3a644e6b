// The pass that computes a model's outputs, and the log likelihood of each observation.
#pragma once

#include "kernels/model/evaluation.hpp"

namespace tercet::model {

using PlainReal = Number<double, Untracked>;

// The observations at one point, in the model's order. Those beyond the capacity are only counted.
struct Observations {
  double* log_likes;
  int* lines;  // Of the calls that made them.
  i64 capacity;
  i64 count = 0;
};

class Recording : public Replay<PlainReal> {
 public:
  static constexpr bool has_outputs = true;

  TERCET_HD Recording(const Layout& layout, const double* latents, void* cells, double* outputs,
                      i64 stride, Observations* pointwise)
      : Replay(layout, latents, cells), outputs_(outputs), stride_(stride), pointwise_(pointwise) {}

  template <class A>
  TERCET_HD void output(Name /*name*/, OutputKind /*kind*/, const A& value) {
    if (written_ < layout().outputs) outputs_[stride_ * written_++] = raw(value);
  }

  TERCET_HD void at_line(int line) { line_ = line; }

  TERCET_HD void exclude(double /*where*/) {}

  template <class Score>
  TERCET_HD void once(bool is_observation, const Score& score) {
    each(is_observation ? 1 : 0, 0.0, [&](auto& out, int /*i*/) { score(out); });
  }

  template <class Common, class Score>
  TERCET_HD void each(int size, const Common& common, const Score& score) {
    for (int i = 0; pointwise_ != nullptr && i < size; ++i) {
      const i64 row = pointwise_->count++;
      if (row >= pointwise_->capacity) continue;
      Total<Real> term;
      score(term, i);
      pointwise_->log_likes[row] = term.value() + raw(common);
      pointwise_->lines[row] = line_;
    }
  }

  template <class Score>
  TERCET_HD void each_row(int size, const Score& score) {
    each(size, 0.0, score);
  }

 private:
  double* outputs_;
  i64 stride_;
  int written_ = 0;
  int line_ = 0;
  Observations* pointwise_;
};

// Output k goes to outputs[k * stride]. `pointwise` may be null.
template <class Program>
TERCET_HD void record_outputs(const Layout& layout, const double* latents, void* cells,
                              double* outputs, i64 stride, Observations* pointwise) {
  Recording pass(layout, latents, cells, outputs, stride, pointwise);
  Context<Recording> context(pass);
  Program::define(context);
}

}  // namespace tercet::model
