#include "host/samplers/draws.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/diagnostics/weighted.hpp"
#include "kernels/random.hpp"

namespace tercet {

Draws::Draws(int dim, int chains, i64 length, std::pmr::memory_resource* memory)
    : dim_(dim), chains_(chains), length_(length) {
  const std::size_t bytes = std::max<std::size_t>(dim * size(), 1) * sizeof(double);
  values_ = {static_cast<double*>(memory->allocate(bytes)), Release{memory, bytes}};
}

PointCloud Draws::cloud() const {
  PointCloud points = {{}, weights};
  for (int i = 0; i < dim_; ++i) points.parameters.push_back(parameter(i));
  return points;
}

void Draws::resize(i64 length) {
  Draws resized(dim_, chains_, length, values_.get_deleter().memory);
  for (i64 row = 0; row < i64{dim_} * chains_; ++row) {
    std::copy_n(&values_[row * length_], std::min(length, length_), &resized.values_[row * length]);
  }
  *this = std::move(resized);
}

DrawSink Draws::sink(i64 first) { return {values_.get() + first, length_, count()}; }

Draws Draws::equal_weight(u64 seed) const {
  std::vector<std::size_t> picks(size());
  std::iota(picks.begin(), picks.end(), 0);
  if (!weights.empty()) {
    Random random(seed, Purpose::resample, 0, 0);
    picks = resample(weights, std::ceil(kish_ess(weights)), random.uniform());
    // Shuffled, since nested sampling's order is that of the likelihood.
    for (auto i = static_cast<int>(picks.size()); i > 1; --i) {
      std::swap(picks[i - 1], picks[random.below(i)]);
    }
  }
  Draws equal(dim_, chains_, static_cast<i64>(picks.size()) / chains_);
  for (int i = 0; i < dim_; ++i) {
    const std::span<const double> from = parameter(i);
    std::transform(picks.begin(), picks.end(), equal.parameter(i).begin(),
                   [&](std::size_t pick) { return from[pick]; });
  }
  return equal;
}

}  // namespace tercet
