#include "problems/spectrum/periodogram.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "problems/spectrum/fourier_sums.hpp"

namespace tercet {
namespace {

constexpr int periodogram_window = 3;

// A heap with the lowest power on top.
void keep_highest(std::vector<PeriodogramPeak>& peaks, PeriodogramPeak peak, std::size_t count) {
  if (peaks.size() == count && peak.power <= peaks.front().power) return;
  peaks.push_back(peak);
  std::ranges::push_heap(peaks, std::greater(), &PeriodogramPeak::power);
  if (peaks.size() <= count) return;
  std::ranges::pop_heap(peaks, std::greater(), &PeriodogramPeak::power);
  peaks.pop_back();
}

}  // namespace

std::vector<PeriodogramPeak> highest_peaks(std::span<const double> times,
                                           std::span<const double> values, Interval range,
                                           std::size_t count) {
  const auto [first, last] = std::ranges::minmax(times);
  const double step = 1 / (periodogram_oversampling * (last - first));
  std::vector<double> centered(times.begin(), times.end());
  for (double& t : centered) t -= std::midpoint(first, last);
  const int band = FourierPlan::best_band(times.size(), (range.high - range.low) / step);
  const FourierPlan plan(centered, step, band, periodogram_window);
  FourierSums transform(plan);
  std::vector<ComplexLanes> sums(band);
  const auto power_at = [&](int k) {
    return sums[k].real() * sums[k].real() + sums[k].imag() * sums[k].imag();
  };

  // Bands overlap, so that each frequency has both its neighbours in one.
  const double stride = (band - 2) * step;
  std::vector<PeriodogramPeak> peaks;
  for (i64 done = 0; range.low + done * stride <= range.high; done += Lanes::size) {
    const Lanes starts =
        make_lanes([&](std::size_t lane) { return range.low - step + (done + lane) * stride; });
    transform.move_to(starts);
    transform.fill(values, sums.data());
    for (int k = 1; k < band - 1; ++k) {
      const Lanes middle = power_at(k);
      // The top of a peak is less than 9 / 8 of its highest value.
      if (peaks.size() == count && xsimd::all(1.125 * middle < Lanes(peaks.front().power)))
        continue;
      const Lanes before = power_at(k - 1);
      const Lanes after = power_at(k + 1);
      // The top of the parabola through the three.
      const Lanes shift = 0.5 * (after - before) / (2.0 * middle - before - after);
      const auto is_peak =
          middle > before && middle >= after && starts + k * step <= Lanes(range.high);
      const auto powers =
          each_of(select(is_peak, middle + 0.25 * shift * (after - before), Lanes(0.0)));
      const auto frequencies = each_of(starts + (1.0 * k + shift) * step);
      for (std::size_t lane = 0; lane < Lanes::size; ++lane) {
        if (powers[lane] > 0) keep_highest(peaks, {frequencies[lane], powers[lane]}, count);
      }
    }
  }
  std::ranges::sort(peaks, std::greater(), &PeriodogramPeak::power);
  return peaks;
}

}  // namespace tercet
