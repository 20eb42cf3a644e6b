#include "problems/spectrum/sum_table.hpp"

#include <algorithm>

#include "host/base/large_vector.hpp"
#include "host/base/memory.hpp"
#include "problems/spectrum/wave_sums.hpp"
#include "problems/spectrum/window.hpp"

namespace tercet {
namespace {

constexpr int table_window = 14;
constexpr double table_tolerance = 5e-6;
constexpr double most_table_bytes = 1e9;

// The sums at one multiple of f. Node n has the frequency n times the table's step. Bands of nodes
// overlap by a window, and only those in use are kept.
struct Harmonic {
  int sets;       // The terms of the weights, and then the same times y if the model needs them.
  int node_size;  // A real and an imaginary part for each set, padded to whole lanes.
  i64 lowest_band;
  std::vector<i64> bands;
  std::vector<int> slots;      // For each band from the lowest, its index above.
  std::vector<double> values;  // [slot][node][node_size]
};

template <int capacity>
class SumTable final : public BatchFunction {
 public:
  SumTable(const TimeSeries& series, const TableDomain& domain)
      : series_(series),
        axes_(domain.axes),
        weights_(series, domain.jitter_squares, table_tolerance),
        step_(0.5 / series.span) {
    const double range = domain.frequencies.back().high - domain.frequencies.front().low;
    band_ = FourierPlan::best_band(series.t.size(), range / step_);
    for (int k = 1; k <= 2 * series.harmonics; ++k) {
      Harmonic& harmonic = harmonics_.emplace_back();
      harmonic.sets = weights_.size() * (k <= series.harmonics ? 2 : 1);
      harmonic.node_size = (2 * harmonic.sets + lanes() - 1) / lanes() * lanes();
      choose_bands(domain.frequencies, k, harmonic);
    }
  }

  double values() const {
    double sum = 0;
    for (const Harmonic& harmonic : harmonics_) sum += size_of(harmonic);
    return sum;
  }

  // On one core, from counts.
  double nominal_seconds(double calls) const {
    const double spreading = static_cast<double>(series_.t.size()) / band_;
    return 1e-9 * (values() * (8 + 2 * spreading) +
                   calls * series_.harmonics * (120 + 20 * weights_.size()));
  }

  void fill(ThreadPool& pool, const Interrupt& interrupt) {
    const FourierPlan plan(series_.t, step_, band_, table_window);
    // Interpolation by the window multiplies each row by the window's transform.
    std::vector<double> corrections;
    for (const double t : series_.t) corrections.push_back(1 / window_.transform(t * step_));
    std::vector<std::vector<double>> sets;
    for (int set = 0; set < 2 * weights_.size(); ++set) {
      std::ranges::transform(weights_.rows(set % weights_.size(), set >= weights_.size()),
                             corrections, sets.emplace_back(corrections.size()).begin(),
                             std::multiplies());
    }
    std::vector<std::pair<Harmonic*, int>> tasks;
    for (Harmonic& harmonic : harmonics_) {
      harmonic.values = large_vector<double>(size_of(harmonic));
      for (int slot = 0; slot < std::ssize(harmonic.bands); slot += lanes())
        tasks.emplace_back(&harmonic, slot);
    }
    pool.for_each(static_cast<int>(tasks.size()), [&](int task) {
      interrupt.check();
      fill_bands(plan, sets, *tasks[task].first, tasks[task].second);
    });
  }

  int lanes() const override { return Lanes::size; }

  int extra_count(Space /*space*/, int /*dim*/) const override {
    return conditional_size(2 * series_.harmonics + 1);
  }

  void evaluate(Space space, const PointBatch& batch) const override {
    for (int column = 0; column < batch.count; column += lanes()) {
      Lanes values[2] = {0.0, 0.0};
      Lanes log_prior = 0.0;
      for (int axis = 0; axis < batch.dim; ++axis) {
        const Placed<Lanes> at = place_coordinate<Space::collapsed>(
            axes_[axis], Lanes::load_unaligned(batch.points + axis * batch.stride + column));
        values[axis] = at.value;
        log_prior += at.log_prior;
      }
      Lanes extras[conditional_size(2 * capacity + 1)];
      double* answers = batch.answers + column;
      sums_at(values[0], values[1] * values[1])
          .integrate(series_, 0, extras)
          .store_unaligned(answers);
      log_prior.store_unaligned(answers + batch.stride);
      for (int i = 0; i < extra_count(space, batch.dim); ++i)
        extras[i].store_unaligned(answers + (2 + i) * batch.stride);
    }
  }

 private:
  int stride() const { return band_ - table_window; }
  i64 band_of(double first_node) const {
    return static_cast<i64>(std::floor(first_node / stride()));
  }
  std::size_t size_of(const Harmonic& harmonic) const {
    return harmonic.bands.size() * band_ * harmonic.node_size;
  }

  // With a node to spare for rounding.
  void choose_bands(std::span<const Interval> frequencies, int k, Harmonic& harmonic) const {
    const auto band_at = [&](double f, int spare) {
      return band_of(window_.first_cell(f * (k / step_)) + spare);
    };
    harmonic.lowest_band = band_at(frequencies.front().low, -1);
    for (const Interval& range : frequencies) {
      const i64 next = harmonic.lowest_band + std::ssize(harmonic.slots);
      for (i64 band = std::max(next, band_at(range.low, -1)); band <= band_at(range.high, 1);
           ++band) {
        harmonic.slots.resize(band - harmonic.lowest_band + 1,
                              static_cast<int>(harmonic.bands.size()));
        harmonic.bands.push_back(band);
      }
    }
  }

  void fill_bands(const FourierPlan& plan, std::span<const std::vector<double>> sets,
                  Harmonic& harmonic, int first_slot) const {
    const std::size_t count = std::min(Lanes::size, harmonic.bands.size() - first_slot);
    FourierSums transform(plan);
    transform.move_to(make_lanes([&](std::size_t lane) {
      return static_cast<double>(harmonic.bands[first_slot + lane % count] * stride()) * step_;
    }));
    std::vector<ComplexLanes> sums(band_);
    for (int set = 0; set < harmonic.sets; ++set) {
      transform.fill(sets[set], sums.data());
      for (int node = 0; node < band_; ++node) {
        const auto real = each_of(sums[node].real());
        const auto imaginary = each_of(sums[node].imag());
        for (std::size_t lane = 0; lane < count; ++lane) {
          double* to = &harmonic.values[((first_slot + lane) * band_ + node) * harmonic.node_size];
          to[2 * set] = real[lane];
          to[2 * set + 1] = imaginary[lane];
        }
      }
    }
  }

  WaveSums<capacity> sums_at(const Lanes& f, const Lanes& x) const {
    Lanes factors[RowWeights::most_terms];
    weights_.factors(x, factors);
    WaveSums<capacity> sums;
    sums.start(weights_, factors, each_lane(x, [&](double at) { return weights_.log_norm(at); }));
    const int terms = weights_.size();
    for (int k = 1; k <= 2 * series_.harmonics; ++k) {
      double values[Lanes::size][4 * RowWeights::most_terms];
      interpolate(harmonics_[k - 1], f * (k / step_), values);
      const auto combine = [&](int first_set) {
        Lanes real = 0.0;
        Lanes imaginary = 0.0;
        for (int term = 0; term < terms; ++term) {
          const int at = 2 * (first_set + term);
          real += factors[term] * make_lanes([&](std::size_t lane) { return values[lane][at]; });
          imaginary +=
              factors[term] * make_lanes([&](std::size_t lane) { return values[lane][at + 1]; });
        }
        return ComplexLanes(real, imaginary);
      };
      sums.plain[k] = combine(0);
      if (k <= series_.harmonics) sums.times_y[k] = combine(terms);
    }
    return sums;
  }

  // All sets, at a place among the nodes for each lane.
  void interpolate(const Harmonic& harmonic, const Lanes& places,
                   double (*values)[4 * RowWeights::most_terms]) const {
    const Lanes first = window_.first_cell(places);
    std::array<double, Lanes::size> shares[table_window];
    for (int n = 0; n < table_window; ++n) shares[n] = each_of(window_(first - places + 1.0 * n));
    const auto first_nodes = each_of(first);
    for (std::size_t lane = 0; lane < Lanes::size; ++lane) {
      const i64 band = band_of(first_nodes[lane]);
      const i64 node = i64{harmonic.slots[band - harmonic.lowest_band]} * band_ +
                       static_cast<i64>(first_nodes[lane]) - band * stride();
      const double* nodes = &harmonic.values[node * harmonic.node_size];
      for (int j = 0; j < harmonic.node_size; j += lanes()) {
        Lanes sum = 0.0;
#pragma GCC unroll 16
        for (i64 n = 0; n < table_window; ++n)
          sum += shares[n][lane] * Lanes::load_unaligned(nodes + n * harmonic.node_size + j);
        sum.store_unaligned(values[lane] + j);
      }
    }
  }

  const TimeSeries& series_;
  std::vector<Prior> axes_;
  RowWeights weights_;
  Window window_ = Window(table_window);
  double step_;
  int band_;
  std::vector<Harmonic> harmonics_;
};

}  // namespace

std::unique_ptr<BatchFunction> tabulate_sums(const TimeSeries& series, const TableDomain& domain,
                                             double calls, ThreadPool& pool,
                                             const Interrupt& interrupt) {
  const double plain_seconds =
      1e-9 * calls * static_cast<double>(series.t.size()) * (1 + std::pow(series.harmonics, 2));
  const auto filled = [&](auto table) -> std::unique_ptr<BatchFunction> {
    if (table->nominal_seconds(calls) > plain_seconds ||
        sizeof(double) * table->values() > std::min(most_table_bytes, memory_limit() / 4))
      return nullptr;
    table->fill(pool, interrupt);
    return table;
  };
  return series.harmonics == 1 ? filled(std::make_unique<SumTable<1>>(series, domain))
                               : filled(std::make_unique<SumTable<most_harmonics>>(series, domain));
}

}  // namespace tercet
