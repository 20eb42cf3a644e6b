#include "host/diagnostics/autocovariance.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "host/diagnostics/lanes.hpp"

namespace tercet::diagnostics {
namespace {

constexpr std::size_t comb_teeth = 8;
constexpr std::size_t lags_per_block = comb_teeth * Lanes::size;
constexpr std::size_t draws_per_tile = 1024;  // Stays in the first-level cache across combs.
constexpr std::size_t most_direct_lags = 512;
static_assert(Lanes::size <= HalfChains::padding);

// Sums for lags a whole batch apart. These share their loads, which would otherwise set the speed.
using Comb = std::array<Lanes, comb_teeth>;

// Adds to sums[k] the products row[t + lag] row[t - k * Lanes::size], for t from `start` to `end`
// rounded up to a whole batch.
void add_products(const double* row, std::size_t lag, std::size_t start, std::size_t end,
                  Comb& sums) {
  Comb local;
  Comb earlier;
  for (std::size_t k = 0; k < comb_teeth; ++k) {
    local[k] = sums[k];
    earlier[k] =
        start == 0 ? Lanes(0.0) : Lanes::load_unaligned(row + start - (k + 1) * Lanes::size);
  }
  for (std::size_t t = start; t < end; t += Lanes::size) {
    const Lanes late = Lanes::load_unaligned(row + t + lag);
    for (std::size_t k = comb_teeth - 1; k > 0; --k) earlier[k] = earlier[k - 1];
    earlier[0] = Lanes::load_unaligned(row + t);
    for (std::size_t k = 0; k < comb_teeth; ++k) local[k] = xsimd::fma(late, earlier[k], local[k]);
  }
  for (std::size_t k = 0; k < comb_teeth; ++k) sums[k] = local[k];
}

// The shortest of 4, 5 and 6 times a power of two that holds `least`; a multiple of four.
std::size_t fft_length(std::size_t least) {
  const std::size_t eighth = std::bit_ceil(least) / 8;
  if (5 * eighth >= least) return 5 * eighth;
  return (6 * eighth >= least ? 6 : 8) * eighth;
}

}  // namespace

Autocovariance::Autocovariance(const HalfChains& halves, std::size_t likely_lags)
    : halves_(halves), likely_lags_(likely_lags) {
  if (halves.sum_of_squares() == 0) products_.resize(halves.length());
}

double Autocovariance::at(std::size_t lag) {
  while (lag >= products_.size()) {
    // The lags of a short half are cheap to finish, as late ones have few terms.
    if (std::max(products_.size(), likely_lags_) < most_direct_lags ||
        halves_.length() < 2 * most_direct_lags) {
      extend_directly();
    } else {
      complete_by_fft();
    }
  }
  return products_[lag] / static_cast<double>(halves_.count() * halves_.length());
}

// The next block of lags, as one comb for each shift within a batch.
void Autocovariance::extend_directly() {
  const std::size_t length = halves_.length();
  const std::size_t first_lag = products_.size();
  std::array<Comb, Lanes::size> combs;
  for (Comb& comb : combs) comb.fill(Lanes(0.0));
  for (std::size_t half = 0; half < halves_.count(); ++half) {
    for (std::size_t start = 0; start + first_lag < length; start += draws_per_tile) {
      for (std::size_t shift = 0; shift < Lanes::size && first_lag + shift < length; ++shift) {
        const std::size_t lag = first_lag + shift;
        add_products(halves_.deviations(half), lag, start,
                     std::min(start + draws_per_tile, length - lag), combs[shift]);
      }
    }
  }
  for (std::size_t k = 0; k < lags_per_block; ++k) {
    products_.push_back(sum_lanes(combs[k % Lanes::size][k / Lanes::size]));
  }
}

// Wiener-Khinchin. Power spectra add, so one inverse transform serves all halves.
void Autocovariance::complete_by_fft() {
  const std::size_t length = halves_.length();
  const std::size_t padded = fft_length(2 * length);
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  std::vector<double> signal(padded);
  std::vector<std::complex<double>> spectrum(padded / 2 + 1);
  std::vector<std::complex<double>> power(spectrum.size());
  for (std::size_t half = 0; half < halves_.count(); ++half) {
    const double* row = halves_.deviations(half);
    // A stuck chain is never in a tail, or always, so its indicators are all zero here.
    if (std::all_of(row, row + length, [](double x) { return x == 0; })) continue;
    std::copy_n(row, length, signal.begin());
    fft.fwd(spectrum.data(), signal.data(), static_cast<Eigen::Index>(padded));
    for (std::size_t k = 0; k < power.size(); ++k) power[k] += std::norm(spectrum[k]);
  }
  fft.inv(signal.data(), power.data(), static_cast<Eigen::Index>(padded));
  signal.resize(length);
  products_ = std::move(signal);
}

}  // namespace tercet::diagnostics
