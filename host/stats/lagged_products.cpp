#include "host/stats/lagged_products.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "host/stats/lanes.hpp"

namespace tercet::diagnostics {
namespace {

constexpr std::size_t comb_teeth = 8;
constexpr std::size_t lags_per_block = comb_teeth * Lanes::size;
constexpr std::size_t draws_per_tile = 1024;  // Stays in the first-level cache across combs.
static_assert(Lanes::size <= Halves::padding);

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

// The next block of lags, as one comb for each shift within a batch.
void extend_by_combs(const Halves& halves, std::vector<double>& products) {
  const std::size_t length = halves.length;
  const std::size_t first_lag = products.size();
  std::array<Comb, Lanes::size> combs;
  for (Comb& comb : combs) comb.fill(Lanes(0.0));
  for (i64 half = 0; half < halves.count; ++half) {
    for (std::size_t start = 0; start + first_lag < length; start += draws_per_tile) {
      for (std::size_t shift = 0; shift < Lanes::size && first_lag + shift < length; ++shift) {
        const std::size_t lag = first_lag + shift;
        add_products(halves.row(half), lag, start, std::min(start + draws_per_tile, length - lag),
                     combs[shift]);
      }
    }
  }
  for (std::size_t k = 0; k < lags_per_block; ++k) {
    products.push_back(sum_lanes(combs[k % Lanes::size][k / Lanes::size]));
  }
}

// Wiener-Khinchin. Power spectra add, so one inverse transform serves all halves.
void complete_by_fft(const HalfChains& chains, std::vector<double>& products) {
  const Halves& halves = chains.view();
  const std::size_t length = halves.length;
  const std::size_t padded = fft_length(2 * length);
  Eigen::FFT<double> fft;
  fft.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  std::vector<double> signal(padded);
  std::vector<std::complex<double>> spectrum(padded / 2 + 1);
  std::vector<std::complex<double>> power(spectrum.size());
  for (i64 half = 0; half < halves.count; ++half) {
    const std::span<double> row(signal.data(), length);
    download<double>(chains.device(), halves.row(half), row);
    // A stuck chain is never in a tail, or always, so its indicators are all zero here.
    if (std::ranges::all_of(row, [](double x) { return x == 0; })) continue;
    fft.fwd(spectrum.data(), signal.data(), static_cast<Eigen::Index>(padded));
    for (std::size_t k = 0; k < power.size(); ++k) power[k] += std::norm(spectrum[k]);
  }
  fft.inv(signal.data(), power.data(), static_cast<Eigen::Index>(padded));
  signal.resize(length);
  products = std::move(signal);
}

// Four times as many as there are, so that few downloads reach any lag.
void extend_by_kernels(const HalfChains& halves, std::vector<double>& products) {
  constexpr i64 block = LaggedProducts::terms;
  const i64 known = std::ssize(products);
  const i64 wanted = std::clamp<i64>(3 * known, 1, halves.view().length - known);
  Buffer<double> more(halves.device(), (wanted + block - 1) / block * block);
  queue_lagged_products(halves, known, more.size(), more.data());
  products.resize(known + more.size());
  download<double>(halves.device(), more.data(), std::span(products).subspan(known));
}

}  // namespace

void queue_lagged_products(const HalfChains& halves, i64 first_lag, i64 lags, double* products) {
  // A kernel of this size takes some tens of milliseconds on a desktop card, whose display waits
  // for it.
  constexpr i64 most_products_per_kernel = i64{1} << 31;
  constexpr i64 block = LaggedProducts::terms;
  const i64 places = halves.view().count * halves.view().stride();
  const i64 step = block * std::max<i64>(1, most_products_per_kernel / block / places);
  for (i64 done = 0; done < lags; done += step) {
    halves.device().reduce(std::min(step, lags - done) / block, places,
                           LaggedProducts{{}, halves.view(), first_lag + done}, products + done);
  }
}

void extend_lagged_products(const HalfChains& halves, i64 likely_lags,
                            std::vector<double>& products) {
  const bool on_host = halves.device().is_host();
  // Beyond these the host's FFT is the faster.
  const i64 most_direct_lags = on_host ? 512 : 16384;
  // The lags of a short half are cheap to finish, as late ones have few terms.
  if (std::max<i64>(std::ssize(products), likely_lags) >= most_direct_lags &&
      halves.view().length >= 2 * most_direct_lags) {
    complete_by_fft(halves, products);
  } else if (on_host) {
    extend_by_combs(halves.view(), products);
  } else {
    extend_by_kernels(halves, products);
  }
}

}  // namespace tercet::diagnostics
