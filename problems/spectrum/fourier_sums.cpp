#include "problems/spectrum/fourier_sums.hpp"

#include <algorithm>
#include <bit>
#include <unsupported/Eigen/FFT>

#include "problems/spectrum/window.hpp"

namespace tercet {

// The grid has twice as many cells as the band has frequencies, and time runs backwards from its
// middle.
FourierPlan::FourierPlan(std::span<const double> times, double step, int band, int width)
    : times(times), step(step), band(band), width(width) {
  const Window window(width);
  first_cells.reserve(times.size());
  shares.reserve(times.size() * width);
  for (const double t : times) {
    const double place = -2 * band * step * t;
    const double first = window.first_cell(place);
    first_cells.push_back(band + static_cast<int>(first));
    for (int cell = 0; cell < width; ++cell) shares.push_back(window(first + cell - place));
  }
  for (int k = -band / 2; k < band / 2; ++k)
    corrections.push_back((k % 2 == 0 ? 1 : -1) / window.transform(0.5 * k / band));
}

// Large enough for the transform to outweigh the spreading, and small enough for the caches.
int FourierPlan::best_band(std::size_t rows, double frequencies) {
  const double wanted = std::clamp<double>(std::min(0.5 * rows, frequencies / 4), 128, 8192);
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(wanted)));
}

struct FourierSums::Transform : Eigen::FFT<Lanes> {};

FourierSums::FourierSums(const FourierPlan& plan)
    : plan_(plan),
      transform_(std::make_unique<Transform>()),
      shifts_(plan.times.size()),
      grid_(2 * static_cast<std::size_t>(plan.band)),
      spectrum_(grid_.size()) {}

FourierSums::FourierSums(FourierSums&&) noexcept = default;
FourierSums::~FourierSums() = default;

void FourierSums::move_to(const Lanes& starts) {
  const Lanes middles = starts + 0.5 * plan_.band * plan_.step;
  for (std::size_t i = 0; i < shifts_.size(); ++i) {
    const auto wave = sincos_turns(middles * plan_.times[i]);
    shifts_[i] = {wave.cosine, wave.sine};
  }
}

void FourierSums::fill(std::span<const double> values, ComplexLanes* sums, std::size_t stride) {
  const int band = plan_.band;
  const int width = plan_.width;
  // The rest of the grid stays zero.
  std::fill(&grid_[band / 2 - width], &grid_[3 * band / 2 + width], ComplexLanes(0.0, 0.0));
  // Plain pointers, since a store of lanes may alias any member.
  const double* shares = plan_.shares.data();
  const int* first_cells = plan_.first_cells.data();
  const ComplexLanes* shifts = shifts_.data();
  ComplexLanes* grid = grid_.data();
  for (std::size_t i = 0; i < values.size(); ++i, shares += width) {
    const Lanes real = shifts[i].real() * values[i];
    const Lanes imaginary = shifts[i].imag() * values[i];
    ComplexLanes* cells = grid + first_cells[i];
    for (int cell = 0; cell < width; ++cell) {
      const Lanes share = shares[cell];
      cells[cell].real(xsimd::fma(real, share, cells[cell].real()));
      cells[cell].imag(xsimd::fma(imaginary, share, cells[cell].imag()));
    }
  }
  transform_->fwd(spectrum_.data(), grid_.data(), std::ssize(grid_));
  for (int k = 0; k < band; ++k) {
    const ComplexLanes& sum = spectrum_[(k - band / 2) & (2 * band - 1)];
    sums[k * stride].real(sum.real() * plan_.corrections[k]);
    sums[k * stride].imag(sum.imag() * plan_.corrections[k]);
  }
}

}  // namespace tercet
