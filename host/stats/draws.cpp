#include "host/stats/draws.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "host/base/settings.hpp"
#include "host/base/state_record.hpp"
#include "host/stats/weighted.hpp"
#include "kernels/random.hpp"

namespace tercet {

Draws::Draws(int dim, int chains, i64 length, int traits, Device& device)
    : dim_(dim),
      traits_(traits),
      chains_(chains),
      length_(length),
      values_(device, std::max<i64>((dim + traits) * count(), 1)) {}

Draws Draws::moved_to(Device& device) && {
  values_ = std::move(values_).moved_to(device);
  weights_ = std::move(weights_).moved_to(device);
  return std::move(*this);
}

void Draws::copy_starts(Direction direction, Draws& to) const {
  const std::size_t bytes = sizeof(double) * std::min(length_, to.length_);
  (direction == Direction::upload ? to.device() : device())
      .copy(direction, {to.column(0), column(0), bytes, std::size_t(dim_ + traits_) * chains_,
                        sizeof(double) * to.length_, sizeof(double) * length_});
}

Draws Draws::copy_on_host(i64 length) const {
  Draws copy(dim_, chains_, length, traits_);
  copy_starts(Direction::download, copy);
  return copy;
}

Draws Draws::take(RowList rows) const {
  Draws taken(dim_, 1, rows.count);
  std::ranges::copy(cloud().fetch(rows), taken.column(0));
  return taken;
}

PointCloud Draws::cloud() const {
  PointCloud points = {{}, weights(), &device()};
  for (int i = 0; i < dim_; ++i) points.parameters.push_back(parameter(i));
  return points;
}

void Draws::resize(i64 length) {
  Draws resized(dim_, chains_, length, traits_, device());
  copy_starts(Direction::within, resized);
  *this = std::move(resized);
}

DrawSink Draws::sink(i64 first) { return {values_.data() + first, length_, count(), traits_}; }

std::vector<std::size_t> Draws::equal_weight_picks(u64 seed) const {
  std::vector<std::size_t> picks(size());
  std::iota(picks.begin(), picks.end(), 0);
  if (!weights().empty()) {
    Random random(seed, Purpose::resample, 0, 0);
    picks = resample(weights(), std::ceil(kish_ess(weights())), random.uniform());
    // Shuffled, since nested sampling's order is that of the likelihood.
    for (auto i = static_cast<int>(picks.size()); i > 1; --i) {
      std::swap(picks[i - 1], picks[random.below(i)]);
    }
  }
  return picks;
}

Draws Draws::equal_weight(u64 seed) const {
  const std::vector<std::size_t> picks = equal_weight_picks(seed);
  Draws equal(dim_, chains_, std::ssize(picks) / chains_, traits_);
  for (int i = 0; i < dim_ + traits_; ++i) {
    const std::span<const double> from = parameter(i);
    std::transform(picks.begin(), picks.end(), equal.parameter(i).begin(),
                   [&](std::size_t pick) { return from[pick]; });
  }
  return equal;
}

void Draws::serialize(Fields& fields, i64& filled) {
  constexpr std::array<std::string_view, trait_count> trait_names = {"log_like", "energy",
                                                                     "acceptance", "steps"};
  i64 length = length_;
  fields("length", length);
  fields("filled", filled);
  fields.require(0 <= filled && filled <= length && length <= max_stored_values / chains_ / dim_);
  if (fields.restores()) *this = Draws(dim_, chains_, length, traits_, device());
  Draws staged;
  if (!device().is_host())
    staged = fields.restores() ? Draws(dim_, chains_, filled, traits_) : copy_on_host(filled);
  Draws& on_host = device().is_host() ? *this : staged;
  for (int i = 0; i < dim_ + traits_; ++i) {
    for (int chain = 0; chain < chains_; ++chain) {
      fields(i < dim_ ? "values" : trait_names[i - dim_],
             on_host.parameter(i).subspan(chain * on_host.length_, filled));
    }
  }
  if (fields.restores() && !device().is_host()) staged.copy_starts(Direction::upload, *this);
}

}  // namespace tercet
