// What every pass after the first shares.
#pragma once

#include "kernels/model/context.hpp"
#include "kernels/model/layout.hpp"

namespace tercet::model {

// What is known of a model when a pass is compiled.
struct AnyShape {
  // It makes the same calls at every point.
  static constexpr bool is_straight = false;
  // If so, find(key, records) gives the extent of a name, with constants for its small sizes.
  static constexpr bool has_records = false;
};

// Data, latents and storage as they were declared. A model that asks for others is given harmless
// values, and its result becomes NaN.
template <class Number, class Shape = AnyShape>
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
  static constexpr bool keeps_normalizers = !is_same<V, double> || Shape::is_straight;

  TERCET_HD Slot data(Key name, DataKind kind) {
    const Extent slot = find(name.for_data(kind));
    return {values_of(slot), strayed_ ? 0 : slot.height, slot.width, -1};
  }

  template <class Function>
  TERCET_HD const double* precompute(int size, const Function& /*function*/,
                                     [[maybe_unused]] int line) {
    const SlotRecord& slot = record(layout_.named + claim(computed_, 1, layout_.computed));
    stray_if(slot.height != size);
#ifndef __CUDA_ARCH__  // Another compiler may count a long call at another line.
    stray_if(slot.key != line);
#endif
    return values_of(slot.extent());
  }

  template <class Function>
  TERCET_HD const double* normalizers(int /*size*/, const Function& /*function*/) {
    return values_of(
        record(layout_.named + layout_.computed + claim(normalizers_, 1, layout_.normalizers))
            .extent());
  }

  TERCET_HD void require_valid(Name /*name*/, const Prior& /*prior*/) {}

  template <class PriorAt>
  TERCET_HD double log_chance_of_order(int /*size*/, const PriorAt& /*prior_at*/) {
    return *precompute(1, 0, 0);
  }

  template <class MakePrior>
  TERCET_HD Real latent(Name name, bool /*hidden*/, const MakePrior& /*make_prior*/) {
    const int element = name.element > 0 ? name.element : 0;
    if (element == 0) first_latent_ = first_of(name, 1);
    const int index =
        strayed_ || first_latent_ + element >= layout_.latents ? 0 : first_latent_ + element;
    return {latents_[index], seed(index)};
  }

  // Of the latest latent.
  TERCET_HD bool is_centered(Name name) const {
    return marks_ > 1 && !strayed_ &&
           layout_.table[marks_ + (name.element > 0 ? name.element : 0)] != 0;
  }

  // A run of latents, used where they lie.
  template <class Draw>
  TERCET_HD Stored<Real> latents(Name name, int size, const Draw& /*draw*/) {
    const int first = size > 0 ? first_of(name, size) : 0;
    size = claim_cells(size);
    Track* tracks = take<Track>(size);
    TERCET_UNROLL_SIZED
    for (int i = 0; is_tracked<Real> && i < size; ++i) tracks[i] = seed(first + i);
    return {latents_ + first, tracks, size};
  }

  template <class Element>
  TERCET_HD Stored<Real> store(int size, const Element& element) {
    size = claim_cells(size);
    V* values = take<V>(size);
    Track* tracks = take<Track>(size);
    TERCET_UNROLL_SIZED
    for (int i = 0; i < size; ++i) {
      const Real item = element(i);
      values[i] = item.value;
      tracks[i] = item.track;
    }
    if constexpr (is_reverse) {
      TERCET_UNROLL_SIZED
      for (int i = 0; i < size; ++i)
        tracks[i] = {tape_, tape_->record(V(1.0), tracks[i].node, V(0.0), 0)};
    }
    return {values, tracks, size};
  }

  TERCET_HD Array<Real> array(int size) {
    size = claim_cells(size);
    Real* items = take<Real>(size);
    TERCET_UNROLL_SIZED
    for (int i = 0; i < size; ++i) items[i] = Real(0.0);
    return {items, size};
  }

  TERCET_HD void at_line(int /*line*/) {}

  template <class X>
  TERCET_HD void observed(const X& /*values*/) {}

  TERCET_HD void prior_is_in_likelihood(Name /*name*/) {}

  TERCET_HD void declare(Annotation /*annotation*/, double /*span*/) {}

 protected:
  static constexpr bool is_reverse = is_same<Track, Reverse<V>>;

  TERCET_HD Tape<V>& tape() const { return *tape_; }
  TERCET_HD bool strayed() const { return strayed_; }
  TERCET_HD const Layout& layout() const { return layout_; }

 private:
  TERCET_HD void stray_if(bool condition) {
    strayed_ = !Shape::is_straight && (strayed_ || condition);
  }

  TERCET_HD const SlotRecord& record(int index) const {
    return reinterpret_cast<const SlotRecord*>(layout_.table)[index];
  }

  TERCET_HD const double* values_of(const Extent& slot) const {
    return layout_.table + (strayed_ ? 0 : slot.offset);
  }

  // The records are in order of first use, so the search starts where the last one ended.
  TERCET_HD Extent find(double key) {
    if constexpr (Shape::has_records) return Shape::find(key, &record(0));
    TERCET_UNROLL_SIZED
    for (int left = layout_.named; left > 0; --left) {
      const SlotRecord& slot = record(cursor_);
      cursor_ = cursor_ + 1 < layout_.named ? cursor_ + 1 : 0;
      if (slot.key == key) return slot.extent();
    }
    stray_if(true);
    return record(0).extent();
  }

  TERCET_HD int first_of(Name name, int count) {
    const Extent slot = find(name.key.for_parameter());
    stray_if(slot.height < count);
    marks_ = slot.width;
    return strayed_ ? 0 : static_cast<int>(slot.offset);
  }

  TERCET_HD int claim(int& used, int count, int declared) {
    stray_if(used + count > declared);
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
      // Coefficients have no tangents.
      track =
          Track::along(index < layout_.first_coefficient ? index : index - layout_.coefficients);
    }
    return track;
  }

  Layout layout_;
  const V* latents_;
  V* free_;
  Tape<V>* tape_;
  int cursor_ = 0;
  int computed_ = 0;
  int normalizers_ = 0;
  int first_latent_ = 0;  // Of the vector whose elements are being drawn.
  int marks_ = 0;
  int cells_ = 0;
  int stores_ = 0;
  bool strayed_ = false;
};

}  // namespace tercet::model
