// The pass that computes a model's log likelihood, and with a tracked number its gradient.
#pragma once

#include "kernels/model/context.hpp"
#include "kernels/model/layout.hpp"

namespace tercet::model {

struct Share {
  int rank = 0;
  int size = 1;
};

// Data, latents and storage in the declared order. A model that strays from it is given harmless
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

  TERCET_HD Slot data(const char* /*name*/, DataKind /*kind*/) {
    const int index = claim(slots_, 1, layout_.slots);
    const double* entry = layout_.table + 3 * index;
    return {layout_.table + static_cast<i64>(entry[0]), static_cast<int>(entry[1]),
            static_cast<int>(entry[2]), index};
  }

  template <class Function>
  TERCET_HD const double* precompute(int /*size*/, const Function& /*function*/) {
    return data(nullptr, DataKind::column).values;
  }

  template <class MakePrior>
  TERCET_HD Real latent(Name /*name*/, bool /*hidden*/, const MakePrior& /*make_prior*/) {
    const int index = claim(latents_used_, 1, layout_.latents);
    return {latents_[index], seed(index)};
  }

  // A run of latents, used where they lie.
  template <class Draw>
  TERCET_HD Stored<Real> latents(int size, const Draw& /*draw*/) {
    const int first = claim(latents_used_, size, layout_.latents);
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
  int slots_ = 0;
  int latents_used_ = 0;
  int cells_ = 0;
  int stores_ = 0;
  bool strayed_ = false;
};

// A running sum. Every term has the adjoint 1, so on a tape its slopes go straight to its
// arguments.
template <class Real>
struct Total {
  using V = typename Real::Value;
  V value = V(0.0);
  typename Real::Track track = {};

  template <class Value, class... Rest>
  TERCET_HD void term(const Value& part, const Rest&... rest) {
    value += part;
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
    return failed ? V(inf - inf) : select(excluded_ > V(0.0), V(-inf), total_.value);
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
