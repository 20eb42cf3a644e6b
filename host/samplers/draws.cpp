#include "host/samplers/draws.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/settings.hpp"
#include "host/samplers/state/record.hpp"
#include "kernels/random.hpp"

namespace tercet {

Draws::Draws(int dim, int chains, i64 length, std::pmr::memory_resource* memory, int traits)
    : dim_(dim), traits_(traits), chains_(chains), length_(length) {
  const std::size_t bytes = std::max<std::size_t>((dim + traits) * size(), 1) * sizeof(double);
  values_ = {static_cast<double*>(memory->allocate(bytes)), Release{memory, bytes}};
}

PointCloud Draws::cloud() const {
  PointCloud points = {{}, weights};
  for (int i = 0; i < dim_; ++i) points.parameters.push_back(parameter(i));
  return points;
}

void Draws::resize(i64 length) {
  Draws resized(dim_, chains_, length, values_.get_deleter().memory, traits_);
  for (i64 row = 0; row < i64{dim_ + traits_} * chains_; ++row) {
    std::copy_n(&values_[row * length_], std::min(length, length_), &resized.values_[row * length]);
  }
  *this = std::move(resized);
}

DrawSink Draws::sink(i64 first) { return {values_.get() + first, length_, count(), traits_}; }

std::vector<std::size_t> Draws::equal_weight_picks(u64 seed) const {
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
  return picks;
}

Draws Draws::equal_weight(u64 seed) const {
  const std::vector<std::size_t> picks = equal_weight_picks(seed);
  Draws equal(dim_, chains_, std::ssize(picks) / chains_, std::pmr::new_delete_resource(), traits_);
  for (int i = 0; i < dim_ + traits_; ++i) {
    const std::span<const double> from = parameter(i);
    std::transform(picks.begin(), picks.end(), equal.parameter(i).begin(),
                   [&](std::size_t pick) { return from[pick]; });
  }
  return equal;
}

void Draws::name_state(Fields& fields, i64& filled) {
  constexpr std::array<std::string_view, trait_count> trait_names = {"log_like", "energy",
                                                                     "acceptance", "steps"};
  i64 length = length_;
  fields("length", length);
  fields("filled", filled);
  fields.require(0 <= filled && filled <= length && length <= max_stored_values / chains_ / dim_);
  if (fields.restores())
    *this = Draws(dim_, chains_, length, values_.get_deleter().memory, traits_);
  for (int i = 0; i < dim_ + traits_; ++i) {
    for (int chain = 0; chain < chains_; ++chain) {
      fields(i < dim_ ? "values" : trait_names[i - dim_],
             parameter(i).subspan(chain * length_, filled));
    }
  }
}

}  // namespace tercet
