// The pass that computes a model's log likelihood, and with a tracked number its gradient.
#pragma once

#include "kernels/model/replay.hpp"
#include "kernels/team.hpp"

namespace tercet::model {

// A running sum. Every term has the adjoint 1, so on a tape its slopes go straight to its
// arguments.
template <class Real>
struct Total {
  using V = typename Real::Value;
  typename Real::Track track = {};

  TERCET_HD V value() const { return bits_ > 0 ? sum_ - quick_log(product_) : sum_; }

  // Both take off a logarithm, and leave its slope to the caller. One logarithm serves many such
  // terms. `small` is at most 1.
  TERCET_HD void less_log1p(const V& small) {
    product_ += product_ * small;
    note_factor(1);
  }

  TERCET_HD void less_log(const V& x) {
    const auto is_usual = x > V(0x1p-60) && x < V(0x1p60);
    product_ *= select(is_usual, x, V(1.0));
    if (!all_lanes(is_usual)) sum_ -= select(is_usual, V(0.0), log(x));
    note_factor(60);
  }

  template <class Value, class... Rest>
  TERCET_HD void term(const Value& part, const Rest&... rest) {
    sum_ += part;
    spread(rest...);
  }

  template <Scalar A>
  TERCET_HD void add(const A& a) {
    term(raw(a), 1.0, a);
  }

  template <class Slope, class A, class... Rest>
  TERCET_HD void spread([[maybe_unused]] const Slope& slope, [[maybe_unused]] const A& a,
                        const Rest&... rest) {
    if constexpr (Counted<A>) spend<A>(1 + cost::slope);
    if constexpr (is_same<A, Number<V, Reverse<V>>>) {
      track.tape->adjoint(a.track.node) += slope;
    } else if constexpr (is_tracked<A>) {
      track = A::Track::of(V(1.0), track, V(slope), a.track);
    }
    if constexpr (sizeof...(rest) > 0) spread(rest...);
  }

 private:
  TERCET_HD void note_factor(int most_bits) {
    if ((bits_ += most_bits) < 940) return;
    sum_ = value();
    product_ = V(1.0);
    bits_ = 0;
  }

  V sum_ = V(0.0);
  V product_ = V(1.0);
  int bits_ = 0;  // The most that the product's exponent can have.
};

template <class Real, class Shape = AnyShape>
class Evaluation : public Replay<Real, Shape> {
  using V = typename Real::Value;
  using Replay<Real, Shape>::is_reverse;

 public:
  static constexpr bool has_outputs = false;

  TERCET_HD Evaluation(const Layout& layout, Share share, const V* latents, V* gradient,
                       void* memory, Tape<V>* tape)
      : Replay<Real, Shape>(layout, latents, memory, tape), share_(share), gradient_(gradient) {
    if constexpr (is_reverse) total_.track.tape = tape;
  }

  template <class A>
  TERCET_HD void output(Name /*name*/, OutputKind /*kind*/, const A& /*value*/) {}

  TERCET_HD void exclude(const V& where) { excluded_ += where; }

  template <class Score>
  TERCET_HD void once(bool /*is_observation*/, const Score& score) {
    if (share_.rank == 0) score(total_);
  }

  template <class Common, class Score>
  TERCET_HD void each(int size, const Common& common, const Score& score) {
    if (share_.rank == 0) total_.term(1.0 * size * raw(common), 1.0 * size, common);
    Total<Real> total = total_;  // A local stays in registers.
    const Stretch own = stretch(size);
    TERCET_UNROLL_SIZED
    for (int i = own.begin; i < own.end; i += own.step) {
      const int mark = tape_size();
      score(total, i);
      unwind(mark);
    }
    total_ = total;
  }

  template <class Score>
  TERCET_HD void each_row(int size, const Score& score) {
    each(size, 0.0, score);
  }

  template <class X, class RowAt, class Row>
  TERCET_HD void linear_rows(const LinearRows<V, X, RowAt, Row>& rows) {
    Total<Real> total = total_;
    V chi2(0.0);
    V slopes[Row::most_terms];
    for (V& slope : slopes) slope = V(0.0);
    const int mark = tape_size();
    const V normalizer =
        rows.for_each(stretch(rows.size()), [&](const Row& row, int i, const V& weight) {
          const V miss = rows.miss(row, i);
          const V pull = weight * miss;
          chi2 += pull * miss;
          for (int k = 0; is_tracked<Real> && k < row.count; ++k) {
            slopes[k] += pull * raw(row.terms[k]);
            total.spread(pull * rows.coefficients.offsets[k], row.terms[k]);
          }
          total.spread(0.5 * (pull * pull - weight), row.variance);
          unwind(mark);
        });
    total.term(normalizer - 0.5 * chi2, 0.0, 0.0);
    total_ = total;
    for (int k = 0; is_tracked<Real> && k < Row::most_terms; ++k) {
      if (k < this->layout().coefficients)
        gradient_[this->layout().first_coefficient + k] = slopes[k];
    }
  }

  // This share's part of the log likelihood and, for a tracked number, of its gradient.
  TERCET_HD V finish() {
    const Layout& layout = this->layout();
    const auto latent = [&](int k) {
      return k < layout.first_coefficient ? k : k + layout.coefficients;
    };
    bool failed = this->strayed();
    if constexpr (is_reverse) {
      this->tape().unwind(layout.latents + 1);
      failed = failed || this->tape().overflowed();
      TERCET_UNROLL_SIZED
      for (int k = 0; k < layout.latents - layout.coefficients; ++k)
        gradient_[latent(k)] = this->tape().adjoint(latent(k) + 1);
    } else if constexpr (is_tracked<Real>) {
      // A loop over the member would keep the whole pass in memory until it is unrolled.
      const typename Real::Track track = total_.track;
      int k = 0;
      TERCET_UNROLL
      for (const V& tangent : track.tangents) {
        if (latent(k) < layout.latents) gradient_[latent(k)] = tangent;
        ++k;
      }
    }
    return failed ? V(inf - inf) : select(excluded_ > V(0.0), V(-inf), total_.value());
  }

 private:
  TERCET_HD Stretch stretch(int size) const {
    return {static_cast<int>(i64{size} * share_.rank / share_.size),
            static_cast<int>(i64{size} * (share_.rank + 1) / share_.size), 1};
  }

  TERCET_HD int tape_size() const {
    if constexpr (is_reverse) return this->tape().size();
    return 0;
  }

  TERCET_HD void unwind([[maybe_unused]] int mark) const {
    if constexpr (is_reverse) this->tape().unwind_row(mark);
  }

  Share share_;
  V* gradient_;
  Total<Real> total_;
  V excluded_ = V(0.0);
};

}  // namespace tercet::model
