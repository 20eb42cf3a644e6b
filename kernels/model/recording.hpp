// The pass that computes a model's outputs, and the log likelihood of each observation.
#pragma once

#include "kernels/model/evaluation.hpp"

namespace tercet::model {

using PlainReal = Number<double, Untracked>;

class Recording : public Replay<PlainReal> {
 public:
  static constexpr bool has_outputs = true;

  TERCET_HD Recording(const Layout& layout, const double* latents, void* cells, double* outputs,
                      i64 stride, double* pointwise)
      : Replay(layout, latents, cells),
        outputs_(outputs),
        stride_(stride),
        pointwise_(pointwise),
        pointwise_end_(pointwise != nullptr ? pointwise + layout.observations : nullptr) {}

  template <class A>
  TERCET_HD void output(Name /*name*/, OutputKind /*kind*/, const A& value) {
    if (written_ < layout().outputs) outputs_[stride_ * written_++] = raw(value);
  }

  TERCET_HD void exclude(double /*where*/) {}

  template <class Score>
  TERCET_HD void once(bool is_observation, const Score& score) {
    each(is_observation ? 1 : 0, 0.0, [&](auto& out, int /*i*/) { score(out); });
  }

  template <class Common, class Score>
  TERCET_HD void each(int size, const Common& common, const Score& score) {
    for (int i = 0; i < size && pointwise_ != pointwise_end_; ++i) {
      Total<Real> term;
      score(term, i);
      *pointwise_++ = term.value() + raw(common);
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
  double* pointwise_;
  double* pointwise_end_;
};

// Output k goes to outputs[k * stride]. `pointwise` may be null.
template <class Program>
TERCET_HD void record_outputs(const Layout& layout, const double* latents, void* cells,
                              double* outputs, i64 stride, double* pointwise) {
  Recording pass(layout, latents, cells, outputs, stride, pointwise);
  Context<Recording> context(pass);
  Program::define(context);
}

}  // namespace tercet::model
