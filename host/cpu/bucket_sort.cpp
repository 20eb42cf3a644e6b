#include "host/cpu/bucket_sort.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>
#include <vector>

#include "host/base/large_vector.hpp"
#include "host/cpu/radix_sort.hpp"

namespace tercet {
namespace {

constexpr int buckets = 256;
constexpr std::size_t fewest_dealt_values = 1 << 18;
constexpr std::size_t values_per_chunk = 1 << 17;

class Splitters {
 public:
  explicit Splitters(std::span<const double> values) {
    constexpr int per_bucket = 16;
    std::vector<double> some(std::size_t{buckets} * per_bucket);
    for (std::size_t k = 0; k < some.size(); ++k)
      some[k] =
          values[static_cast<std::size_t>(std::fmod(k * std::numbers::phi, 1) * values.size())];
    std::ranges::sort(some);
    for (std::size_t k = 0; k < buckets; ++k) lows_[k] = some[k * per_bucket];
  }

  // Without branches, which no predictor could learn.
  std::uint8_t bucket_of(double value) const {
    int bucket = 0;
    for (int step = buckets / 2; step > 0; step /= 2)
      bucket += step * static_cast<int>(value >= lows_[bucket + step]);
    return bucket;
  }

 private:
  std::array<double, buckets> lows_ = {};
};

}  // namespace

void bucket_sort(Device& device, std::span<const double> values, double* sorted,
                 std::uint32_t* origins) {
  const std::size_t count = values.size();
  if (count < fewest_dealt_values || count > UINT32_MAX) return radix_sort(values, sorted, origins);
  const Splitters splitters(values);
  const auto chunks = static_cast<int>((count + values_per_chunk - 1) / values_per_chunk);
  const auto for_each_value = [&](const auto& use) {
    device.share(chunks, [&](int chunk) {
      const std::size_t end = std::min(count, (chunk + 1) * values_per_chunk);
      for (std::size_t i = chunk * values_per_chunk; i < end; ++i) use(chunk, i);
    });
  };
  auto labels = large_vector<std::uint8_t>(count);
  std::vector<std::array<std::uint32_t, buckets>> next(chunks);
  for_each_value(
      [&](int chunk, std::size_t i) { ++next[chunk][labels[i] = splitters.bucket_of(values[i])]; });
  std::array<std::uint32_t, buckets + 1> starts = {};
  for (int bucket = 0; bucket < buckets; ++bucket) {
    std::uint32_t& end = starts[bucket + 1] = starts[bucket];
    for (auto& own : next) end += std::exchange(own[bucket], end);
  }
  for_each_value([&](int chunk, std::size_t i) {
    const std::uint32_t place = next[chunk][labels[i]]++;
    sorted[place] = values[i];
    origins[place] = i;
  });
  device.share(buckets, [&](int bucket) {
    const std::size_t size = starts[bucket + 1] - starts[bucket];
    sort_with_origins({sorted + starts[bucket], size}, {origins + starts[bucket], size});
  });
}

}  // namespace tercet
