// A non-uniform FFT, one band of frequencies at a time: the values are shifted to the band's
// middle, and spread on an even grid by a cubic B-spline, whose transform is sinc^4.
#include "problems/sinusoid/periodogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "kernels/special.hpp"

namespace tercet {
namespace {

using Complex = std::complex<double>;

// At a place between the second point and the fourth from the end.
void spread_on(std::vector<Complex>& grid, double place, Complex value) {
  const auto cell = static_cast<std::size_t>(place);
  const double u = place - cell;
  const double v = 1 - u;
  grid[cell - 1] += value * (v * v * v / 6);
  grid[cell] += value * (2.0 / 3 - u * u * (1 - u / 2));
  grid[cell + 1] += value * (2.0 / 3 - v * v * (1 - v / 2));
  grid[cell + 2] += value * (u * u * u / 6);
}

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
  // Large enough for the transform to outweigh the spreading, and small enough for the caches.
  const auto size =
      static_cast<int>(std::clamp<std::size_t>(std::bit_ceil(4 * times.size()), 256, 1 << 16));
  // In the middle half of the transform, the spline's images are below 1 / 81.
  const int band = size / 2;
  std::vector<double> corrections(band);
  for (int k = 0; k < band; ++k) {
    const double angle = two_pi * (k - 0.5 * band) / (2 * size);
    corrections[k] = angle == 0 ? 1 : std::pow(angle / std::sin(angle), 8);
  }

  Eigen::FFT<double> fft;
  std::vector<Complex> grid;
  std::vector<Complex> transform;
  std::vector<PeriodogramPeak> peaks;
  double before = infinity();
  double middle = infinity();
  for (i64 done = 0; range.low + (done - 2) * step <= range.high; done += band) {
    const double start = range.low + (done - 1) * step;
    grid.assign(size, 0);
    for (std::size_t i = 0; i < times.size(); ++i) {
      const double t = times[i] - first;
      const auto wave = sincos_turns((start + 0.5 * band * step) * t);
      spread_on(grid, 1 + t * step * size, values[i] * Complex(wave.cosine, -wave.sine));
    }
    fft.fwd(transform, grid);
    for (int k = 0; k < band && start + (k - 1) * step <= range.high; ++k) {
      const double after = corrections[k] * std::norm(transform[(k - band / 2) & (size - 1)]);
      if (middle > before && middle >= after) {
        // The top of the parabola through the three.
        const double shift = 0.5 * (after - before) / (2 * middle - before - after);
        keep_highest(peaks,
                     {start + (k - 1 + shift) * step, middle + 0.25 * shift * (after - before)},
                     count);
      }
      before = middle;
      middle = after;
    }
  }
  std::ranges::sort(peaks, std::greater(), &PeriodogramPeak::power);
  return peaks;
}

}  // namespace tercet
