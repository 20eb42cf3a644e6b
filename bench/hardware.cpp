// One core's rates, in the lanes of this build. They bound the kernels: see
// docs/reference/performance.md.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <vector>

#include "host/base/stopwatch.hpp"
#include "host/cpu/model_batch.hpp"

namespace tercet {
namespace {

volatile double sink = 1.5;

template <class Work>
double best_seconds(const Work& work) {
  double best = infinity();
  for (int round = 0; round < 20; ++round) {
    const Stopwatch clock;
    sink = 1.5 + 1e-300 * xsimd::hadd(work());
    best = std::min(best, clock.seconds());
  }
  return best;
}

// In enough independent chains to hide the latency.
template <class Operation>
void print_rate(std::string_view name, const Operation& operation) {
  constexpr int chains = 12;
  constexpr int steps = 100'000;
  const double seconds = best_seconds([&] {
    std::array<Lanes, chains> values;
    for (Lanes& value : values) value = Lanes(sink);
    for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 12
      for (Lanes& value : values) value = operation(value);
    }
    Lanes sum(0.0);
    for (const Lanes& value : values) sum += value;
    return sum;
  });
  fmt::print("{:<14}{:8.4f} ns a number\n", name, 1e9 * seconds / (chains * steps * Lanes::size));
}

void print_bandwidth(std::size_t bytes) {
  const std::vector<Lanes> values(bytes / sizeof(Lanes), Lanes(1.0));
  const double seconds = best_seconds([&] {
    std::array<Lanes, 4> sums = {0.0, 0.0, 0.0, 0.0};
    for (std::size_t i = 0; i < values.size(); i += 4) {
      for (std::size_t k = 0; k < 4; ++k) sums[k] += values[i + k];
    }
    return sums[0] + sums[1] + sums[2] + sums[3];
  });
  fmt::print("reading {} KiB: {:.0f} GB/s\n", bytes >> 10, 1e-9 * bytes / seconds);
}

}  // namespace
}  // namespace tercet

int main() {
  using tercet::Lanes;
  tercet::print_rate("multiply-add", [](Lanes x) { return fma(x, Lanes(0.5), Lanes(0.7)); });
  tercet::print_rate("division", [](Lanes x) { return 1.7 / x; });
  tercet::print_rate("square root", [](Lanes x) { return sqrt(x) + 1.0; });
  tercet::print_rate("log", [](Lanes x) { return log(x) + 2.0; });
  tercet::print_rate("exp", [](Lanes x) { return exp(-x); });
  for (const std::size_t kibibytes : {512, 512 << 10}) tercet::print_bandwidth(kibibytes << 10);
}
