// Counter-based random numbers: a stream is a pure function of its key, whoever draws from it.
#pragma once

#include "kernels/philox.hpp"
#include "kernels/special.hpp"

namespace tercet {

enum class Purpose : u32 {
  start,
  live,
  momentum,
  tree,
  ensemble,
  walk,
  importance,
  grid,
  resample,
  gibbs,
  coefficients,
  simulation,
  anneal,
  search
};

class Random {
 public:
  Random() = default;

  // `first_block` lets the members of a team draw disjoint parts of one stream.
  TERCET_HD Random(u64 seed, Purpose purpose, u32 chain, u32 step, u32 first_block = 0)
      : seed_(seed), purpose_(purpose), chain_(chain), step_(step), block_(first_block) {}

  TERCET_HD u32 bits() {
    if (words_left_ == 0) {
      words_ = philox(block_++, step_, chain_, static_cast<u32>(purpose_), seed_);
      words_left_ = 4;
    }
    const auto word = static_cast<u32>(words_.low);
    words_ = {words_.low >> 32 | words_.high << 32, words_.high >> 32};
    --words_left_;
    return word;
  }

  // On (0, 1), with 32 bits: enough for a decision.
  TERCET_HD double coarse_uniform() { return (bits() + 0.5) * 0x1p-32; }

  // On (0, 1), with 52 bits: for positions.
  TERCET_HD double uniform() {
    const u64 high = bits();
    return (static_cast<double>(static_cast<i64>(high << 20 | bits() >> 12)) + 0.5) * 0x1p-52;
  }

  TERCET_HD int below(int count) { return static_cast<int>(u64{bits()} * count >> 32); }

  // Box-Muller. The two fields are independent standard normals.
  TERCET_HD SineCosine<double> normal_pair() {
    const double radius = sqrt(-2 * log(uniform()));
    const auto direction = sincos_turns(uniform());
    return {radius * direction.sine, radius * direction.cosine};
  }

  TERCET_HD void fill_normal(double* values, int count) {
    for (int i = 0; i < count; i += 2) {
      const auto pair = normal_pair();
      values[i] = pair.sine;
      if (i + 1 < count) values[i + 1] = pair.cosine;
    }
  }

  // Of unit scale and a shape above 1/3 (Marsaglia and Tsang 2000).
  TERCET_HD double gamma(double shape) {
    const double level = shape - 1.0 / 3;
    for (;;) {
      const double z = normal_pair().sine;
      const double root = 1 + z / sqrt(9 * level);
      const double cube = root * root * root;
      if (root > 0 && log(coarse_uniform()) < 0.5 * z * z + level * (1 - cube + log(cube)))
        return level * cube;
    }
  }

  // Uniform in the unit ball.
  TERCET_HD void fill_ball(double* values, int count) {
    fill_normal(values, count);
    double norm2 = 0;
    for (int i = 0; i < count; ++i) norm2 += values[i] * values[i];
    // A normal vector of count + 2 numbers, normalised, projects onto the ball uniformly.
    const double scale = 1 / sqrt(norm2 - 2 * log(coarse_uniform()));
    for (int i = 0; i < count; ++i) values[i] *= scale;
  }

 private:
  u64 seed_ = 0;
  Purpose purpose_ = Purpose::start;
  u32 chain_ = 0;
  u32 step_ = 0;
  u32 block_ = 0;
  int words_left_ = 0;
  PhiloxBlock words_ = {0, 0};
};

}  // namespace tercet
