// Random numbers for one chain in each SIMD lane, or with T = double for one chain.
#pragma once

#include "kernels/random.hpp"

namespace tercet::linear {

template <class T>
class LaneRandom {
 public:
  TERCET_HD LaneRandom(u64 seed, Purpose purpose, u32 first_chain, u32 step)
      : seed_(seed), purpose_(purpose), first_chain_(first_chain), step_(step) {}

  // On (0, 1), with 32 bits.
  TERCET_HD T uniform() {
    if (next_ == buffered) refill();
    return load_lanes<T>(uniforms_ + width * next_++);
  }

  TERCET_HD T exponential() { return -log(uniform()); }

  // Box-Muller.
  TERCET_HD T normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    const T radius = sqrt(2.0 * exponential());
    const SineCosine<T> direction = tercet::sincos_turns(uniform());
    spare_ = radius * direction.cosine;
    return radius * direction.sine;
  }

  TERCET_HD void fill_normal(double* values, i64 count) {
    for (i64 first = 0; first < count; first += width) {
      double lanes[width];
      store_lanes(normal(), lanes);
      for (int k = 0; k < width && first + k < count; ++k) values[first + k] = lanes[k];
    }
  }

 private:
  static constexpr int width = lanes_of<T>;
  // Enough at once for the compiler to vectorise Philox.
  static constexpr int blocks = width > 1 ? 4 : 1;
  static constexpr int buffered = 4 * blocks;

  TERCET_OUT_OF_LINE TERCET_FLATTEN void refill() {
    constexpr int count = blocks * width;
    u32 words[4 * count];
    for (int k = 0; k < count; ++k) {
      const PhiloxBlock bits = philox(block_ + k / width, step_, first_chain_ + k % width,
                                      static_cast<u32>(purpose_), seed_);
      words[k] = static_cast<u32>(bits.low);
      words[count + k] = static_cast<u32>(bits.low >> 32);
      words[2 * count + k] = static_cast<u32>(bits.high);
      words[3 * count + k] = static_cast<u32>(bits.high >> 32);
    }
    for (int k = 0; k < 4 * count; ++k) uniforms_[k] = (words[k] + 0.5) * 0x1p-32;
    block_ += blocks;
    next_ = 0;
  }

  u64 seed_;
  Purpose purpose_;
  u32 first_chain_;
  u32 step_;
  u32 block_ = 0;
  int next_ = buffered;
  bool has_spare_ = false;
  T spare_ = T(0.0);
  double uniforms_[buffered * width];
};

}  // namespace tercet::linear
