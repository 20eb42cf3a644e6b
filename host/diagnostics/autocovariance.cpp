#include "host/diagnostics/autocovariance.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "host/diagnostics/lanes.hpp"

namespace tercet::diagnostics {
namespace {

constexpr std::size_t lags_per_block = 8;
constexpr std::size_t draws_per_tile = 1024;  // Stays in the first-level cache across blocks.
constexpr std::size_t most_direct_lags = 256;
static_assert(lags_per_block + Lanes::size <= HalfChains::padding);

using Block = std::array<Lanes, lags_per_block>;

// Adds early[t] late[t + k] to sums[k], for t below `count` rounded up to whole batches.
void add_products(const double* early, const double* late, std::size_t count, Block& sums) {
  Block local = sums;
  for (std::size_t t = 0; t < count; t += Lanes::size) {
    const Lanes x = Lanes::load_unaligned(early + t);
    for (std::size_t k = 0; k < lags_per_block; ++k) {
      local[k] = xsimd::fma(x, Lanes::load_unaligned(late + t + k), local[k]);
    }
  }
  sums = local;
}

// The shortest of 4, 5 and 6 times a power of two that holds `least`; a multiple of four.
std::size_t fft_length(std::size_t least) {
  const std::size_t eighth = std::bit_ceil(least) / 8;
  if (5 * eighth >= least) return 5 * eighth;
  return (6 * eighth >= least ? 6 : 8) * eighth;
}

}  // namespace

Autocovariance::Autocovariance(const HalfChains& halves) : halves_(halves) {
  if (halves.sum_of_squares() == 0) products_.resize(halves.length());
}

double Autocovariance::at(std::size_t lag) {
  while (lag >= products_.size()) {
    // The lags of a short half are cheap to finish, as late ones have few terms.
    if (products_.size() < most_direct_lags || halves_.length() < 4 * most_direct_lags) {
      extend_directly(std::max(lags_per_block, products_.size()));
    } else {
      complete_by_fft();
    }
  }
  return products_[lag] / static_cast<double>(halves_.count() * halves_.length());
}

void Autocovariance::extend_directly(std::size_t lags) {
  const std::size_t length = halves_.length();
  Block zeros;
  zeros.fill(Lanes(0.0));
  std::vector<Block> blocks(lags / lags_per_block, zeros);
  for (std::size_t half = 0; half < halves_.count(); ++half) {
    for (std::size_t start = 0; start < length; start += draws_per_tile) {
      const double* tile = halves_.deviations(half) + start;
      std::size_t lag = products_.size();
      for (Block& block : blocks) {
        if (start + lag >= length) break;
        add_products(tile, tile + lag, std::min(draws_per_tile, length - start - lag), block);
        lag += lags_per_block;
      }
    }
  }
  for (const Block& block : blocks) {
    for (const Lanes& sums : block) products_.push_back(sum_lanes(sums));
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
