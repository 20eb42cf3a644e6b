// The pass that computes a model's log likelihood, and with a tracked number its gradient.
#pragma once

#include "kernels/model/context.hpp"
#include "kernels/model/layout.hpp"

namespace tercet::model {

struct Share {
  int rank = 0;
  int size = 1;
};

// Data, latents and storage as they were declared. A model that asks for others is given harmless
// values, and its result becomes NaN.
template <class Number>
class Replay {
 public:
  using Real = Number;
  using V = typename Real::Value;
  using Track = typename Real::Track;

  TERCET_HD static constexpr i64 bytes_for(i64 cells, i64 stores) {
    return cells * (sizeof(Real) + sizeof(Track)) + 2 * (stores + 1) * sizeof(V);
  }

  TERCET_HD Replay(const Layout& layout, const V* latents, void* memory, Tape<V>* tape = nullptr)
      : layout_(layout), latents_(latents), free_(static_cast<V*>(memory)), tape_(tape) {}

  // They are kept in the order of the calls, which only a model that cannot branch is sure to
  // repeat.
  static constexpr bool keeps_normalizers = !is_same<V, double>;

  TERCET_HD Slot data(Key name, DataKind kind) {
    const SlotRecord& slot = find(name.for_data(kind));
    return {values_of(slot), strayed_ ? 0 : static_cast<int>(slot.height),
            static_cast<int>(slot.width), -1};
  }

  template <class Function>
  TERCET_HD const double* precompute(int size, const Function& /*function*/,
                                     [[maybe_unused]] int line) {
    const SlotRecord& slot = record(layout_.named + claim(computed_, 1, layout_.computed));
    strayed_ = strayed_ || slot.height != size;
#ifndef __CUDA_ARCH__  // Another compiler may count a long call at another line.
    strayed_ = strayed_ || slot.key != line;
#endif
    return values_of(slot);
  }

  template <class Function>
  TERCET_HD const double* normalizers(int /*size*/, const Function& /*function*/) {
    return values_of(
        record(layout_.named + layout_.computed + claim(normalizers_, 1, layout_.normalizers)));
  }

  template <class MakePrior>
  TERCET_HD Real latent(Name name, bool /*hidden*/, const MakePrior& /*make_prior*/) {
    const int element = name.element > 0 ? name.element : 0;
    if (element == 0) first_latent_ = first_of(name, 1);
    const int index =
        strayed_ || first_latent_ + element >= layout_.latents ? 0 : first_latent_ + element;
    return {latents_[index], seed(index)};
  }

  // A run of latents, used where they lie.
  template <class Draw>
  TERCET_HD Stored<Real> latents(Name name, int size, const Draw& /*draw*/) {
    const int first = size > 0 ? first_of(name, size) : 0;
    size = claim_cells(size);
    Track* tracks = take<Track>(size);
    for (int i = 0; is_tracked<Real> && i < size; ++i) tracks[i] = seed(first + i);
    return {latents_ + first, tracks, size};
  }

  template <class Element>
  TERCET_HD Stored<Real> store(int size, const Element& element) {
    size = claim_cells(size);
    V* values = take<V>(size);
    Track* tracks = take<Track>(size);
    for (int i = 0; i < size; ++i) {
      const Real item = element(i);
      values[i] = item.value;
      tracks[i] = item.track;
    }
    if constexpr (is_reverse) {
      for (int i = 0; i < size; ++i)
        tracks[i] = {tape_, tape_->record(V(1.0), tracks[i].node, V(0.0), 0)};
    }
    return {values, tracks, size};
  }

  TERCET_HD Array<Real> array(int size) {
    size = claim_cells(size);
    Real* items = take<Real>(size);
    for (int i = 0; i < size; ++i) items[i] = Real(0.0);
    return {items, size};
  }

  template <class X>
  TERCET_HD void observed(const X& /*values*/) {}

  TERCET_HD void prior_is_in_likelihood(Name /*name*/) {}

 protected:
  static constexpr bool is_reverse = is_same<Track, Reverse<V>>;

  TERCET_HD Tape<V>& tape() const { return *tape_; }
  TERCET_HD bool strayed() const { return strayed_; }

 private:
  TERCET_HD const SlotRecord& record(int index) const {
    return reinterpret_cast<const SlotRecord*>(layout_.table)[index];
  }

  TERCET_HD const double* values_of(const SlotRecord& slot) const {
    return layout_.table + (strayed_ ? 0 : static_cast<i64>(slot.offset));
  }

  TERCET_HD const SlotRecord& find(double key) {
    for (int index = 0; index < layout_.named; ++index) {
      if (record(index).key == key) return record(index);
    }
    strayed_ = true;
    return record(0);
  }

  TERCET_HD int first_of(Name name, int count) {
    const SlotRecord& slot = find(name.key.for_parameter());
    strayed_ = strayed_ || slot.height < count;
    return strayed_ ? 0 : static_cast<int>(slot.offset);
  }

  TERCET_HD int claim(int& used, int count, int declared) {
    strayed_ = strayed_ || used + count > declared;
    return strayed_ ? 0 : (used += count) - count;
  }

  TERCET_HD int claim_cells(int size) {
    claim(cells_, size, layout_.cells);
    claim(stores_, 1, layout_.stores);
    return strayed_ ? 0 : size;
  }

  template <class Item>
  TERCET_HD Item* take(int count) {
    Item* items = reinterpret_cast<Item*>(free_);
    free_ += (i64{count} * sizeof(Item) + sizeof(V) - 1) / sizeof(V);
    return items;
  }

  TERCET_HD Track seed([[maybe_unused]] int index) const {
    Track track = {};
    if constexpr (is_reverse) {
      track = {tape_, index + 1};
    } else if constexpr (is_tracked<Real>) {
      int k = 0;
      for (V& tangent : track.tangents) tangent = V(k++ == index ? 1.0 : 0.0);
    }
    return track;
  }

  Layout layout_;
  const V* latents_;
  V* free_;
  Tape<V>* tape_;
  int computed_ = 0;
  int normalizers_ = 0;
  int first_latent_ = 0;  // Of the vector whose elements are being drawn.
  int cells_ = 0;
  int stores_ = 0;
  bool strayed_ = false;
};

// A running sum. Every term has the adjoint 1, so on a tape its slopes go straight to its
// arguments.
template <class Real>
struct Total {
  using V = typename Real::Value;
  typename Real::Track track = {};

  TERCET_HD V value() const { return factors_ > 0 ? sum_ - log(product_) : sum_; }

  // Takes off ln(1 + small), for small up to 1, and leaves the slope to the caller. One logarithm
  // serves many such terms.
  TERCET_HD void less_log1p(const V& small) {
    product_ += product_ * small;
    if (++factors_ < 1000) return;
    sum_ = value();
    product_ = V(1.0);
    factors_ = 0;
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

 private:
  template <class Slope, class A, class... Rest>
  TERCET_HD void spread([[maybe_unused]] const Slope& slope, [[maybe_unused]] const A& a,
                        const Rest&... rest) {
    if constexpr (is_same<A, Number<V, Reverse<V>>>) {
      track.tape->adjoint(a.track.node) += slope;
    } else if constexpr (is_tracked<A>) {
      track = A::Track::of(V(1.0), track, V(slope), a.track);
    }
    if constexpr (sizeof...(rest) > 0) spread(rest...);
  }

  V sum_ = V(0.0);
  V product_ = V(1.0);
  int factors_ = 0;
};

template <class Real>
class Evaluation : public Replay<Real> {
  using V = typename Real::Value;
  using Replay<Real>::is_reverse;

 public:
  static constexpr bool has_outputs = false;

  TERCET_HD Evaluation(const Layout& layout, Share share, const V* latents, void* memory,
                       Tape<V>* tape)
      : Replay<Real>(layout, latents, memory, tape), share_(share) {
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
#ifdef __CUDA_ARCH__
    const int end = size;  // Neighbouring threads read neighbouring data.
    const int begin = share_.rank;
    const int step = share_.size;
#else
    const auto end = static_cast<int>(i64{size} * (share_.rank + 1) / share_.size);
    const auto begin = static_cast<int>(i64{size} * share_.rank / share_.size);
    const int step = 1;
#endif
    Total<Real> total = total_;  // A local stays in registers.
    for (int i = begin; i < end; i += step) {
      if constexpr (is_reverse) {
        const int mark = this->tape().size();
        score(total, i);
        this->tape().unwind(mark);
      } else {
        score(total, i);
      }
    }
    total_ = total;
  }

  template <class Score>
  TERCET_HD void each_row(int size, const Score& score) {
    each(size, 0.0, score);
  }

  // This share's part of the log likelihood and, for a tracked number, of its gradient.
  TERCET_HD V finish([[maybe_unused]] int latents, [[maybe_unused]] V* gradient) {
    bool failed = this->strayed();
    if constexpr (is_reverse) {
      this->tape().unwind(latents + 1);
      failed = failed || this->tape().overflowed();
      for (int k = 0; k < latents; ++k) gradient[k] = this->tape().adjoint(k + 1);
    } else if constexpr (is_tracked<Real>) {
      for (const V& tangent : total_.track.tangents) *gradient++ = tangent;
    }
    return failed ? V(inf - inf) : select(excluded_ > V(0.0), V(-inf), total_.value());
  }

 private:
  Share share_;
  Total<Real> total_;
  V excluded_ = V(0.0);
};

// Forward mode costs in proportion to the parameters, and reverse mode a fixed few times the value.
inline constexpr int most_forward_parameters = 5;

// Runs the model in `cells`, and for reverse mode on `tape`. It is kept out of line, since the
// value serves several spaces.
template <class Program, class Real>
TERCET_OUT_OF_LINE TERCET_FLATTEN typename Real::Value evaluate(const Layout& layout, Share share,
                                                                const typename Real::Value* latents,
                                                                typename Real::Value* gradient,
                                                                void* cells,
                                                                Tape<typename Real::Value>* tape) {
  Evaluation<Real> pass(layout, share, latents, cells, tape);
  Context<Evaluation<Real>> context(pass);
  Program::define(context);
  return pass.finish(layout.latents, gradient);
}

}  // namespace tercet::model
