#include "host/samplers/grid/strips.hpp"

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/mesh.hpp"
#include "problems/spectrum/wave_sums.hpp"

namespace tercet {
namespace {

// 4.5 for each cycle. A whole number would keep step with the fringes of two distant seasons.
constexpr double strips_per_scan_step = 2.25;
constexpr double fewest_strips = 256;
constexpr int strip_window = 10;
// It keeps the Gram matrix positive, since it is above the error of the sums.
constexpr double strip_ridge = 1e-8;
constexpr double strip_tolerance = 5e-4;
// Of a Cholesky pivot, as a share of what evenly spread phases give.
constexpr double least_sound_pivot = 0.15;
// Between two strips a wave of the highest frequency in the log likelihood turns by 80 degrees. It
// then rises within a strip by at most 0.71 of its larger step to a neighbour.
constexpr double rise_per_step = 0.75;

bool is_plain(const Prior& prior) {
  return prior.kind == PriorKind::uniform || prior.kind == PriorKind::normal ||
         prior.kind == PriorKind::student;
}

bool suits_strips(const Target& target, double strips) {
  constexpr double least_work = 2e5;
  const TimeSeries& series = *target.series;
  const auto rows = static_cast<double>(series.t.size());
  if (rows * strips < least_work || rows < 4.0 * std::ssize(series.coefficients) ||
      strips > 8.0 * most_grid_cells())
    return false;
  if (!std::ranges::all_of(target.parameters, is_plain, &Parameter::prior)) return false;
  // The ridge must not drown the usual row beside a few precise ones.
  std::vector<double> variances = series.variances;
  const auto middle = variances.begin() + std::ssize(variances) / 2;
  std::ranges::nth_element(variances, middle);
  double weight = 0;
  for (const double variance : variances) weight += *middle / variance;
  if (strip_ridge * weight > 1e-4 * rows) return false;
  // Nor can a rule be fitted to a jitter that changes no weight.
  const Interval squares = jitter_squares(free_jitter(target));
  return free_jitter(target) == nullptr ||
         (squares.high - squares.low > 1e-9 * (*middle + squares.high) &&
          squares.high < 1e20 * *middle);
}

// The relative error of a Gauss rule of six nodes under an exponential tilt, from the share of the
// mass at an end node, and the tilt's rise from the next node to that one. The first term fits a
// normal posterior, and the second one that is piled against that end.
Lanes rule_error(const Lanes& share, const Lanes& rise) {
  const Lanes square = share * share;
  const Lanes steepness = smaller(larger(rise, Lanes(0.0)) / 4.5, Lanes(1.0));
  const Lanes cube = steepness * steepness * steepness;
  return smaller(0.5 * square * square, cube * cube * steepness);
}

template <int capacity>
class StripScan {
 public:
  StripScan(const TimeSeries& series, const RowWeights& weights, Strips& strips)
      : series_(series),
        weights_(weights),
        strips_(strips),
        ladder_(strips.ladder),
        step_((strips.range.high - strips.range.low) / strips.all.size()),
        band_(FourierPlan::best_band(series.t.size(), strips.all.size())) {
    for (int k = 1; k <= 2 * series.harmonics; ++k)
      plans_.emplace_back(series.t, k * step_, band_, strip_window);
    for (const Rung& rung : ladder_.rungs) {
      std::vector<Lanes>& factors = factors_.emplace_back(weights.size());
      weights.factors(Lanes(rung.square), factors.data());
      starts_.emplace_back().start(
          weights, factors.data(),
          weights.log_norm(rung.square) + rung.log_prior - ladder_.quiet_log_density);
    }
  }

  void run(RunContext& context) const {
    const i64 batches = (std::ssize(strips_.all) - 1) / (stride() * i64{Lanes::size}) + 1;
    // A round takes a fraction of a second.
    const i64 per_task = std::max(1, 4096 / band_ / series_.harmonics);
    const i64 per_round = per_task * context.pool.size() * (per_task > 1 ? 8 : 1);
    for (i64 first = 0; first < batches; first += per_round) {
      require_within_limits(context);
      const i64 end = std::min(batches, first + per_round);
      context.pool.for_each(static_cast<int>((end - first - 1) / per_task + 1), [&](int task) {
        scan_batches(first + task * per_task, std::min(end, first + (task + 1) * per_task));
      });
      context.report("periodogram", static_cast<double>(end) / batches);
    }
  }

 private:
  // The log density on each rung, at one frequency in each lane.
  struct Column {
    std::vector<Lanes> values;
    Lanes least_pivot;
  };

  // Bands overlap, so that each strip has both its neighbours in one.
  int stride() const { return band_ - 2; }

  void scan_batches(i64 first, i64 end) const {
    const int harmonics = series_.harmonics;
    const std::size_t terms = weights_.size();
    const std::size_t sets = 3 * terms * harmonics;
    std::vector<FourierSums> transforms(plans_.begin(), plans_.end());
    std::vector<ComplexLanes> sums(sets * band_);  // [frequency][plain, then times y][k][term]
    std::vector<WaveSums<capacity>> rungs = starts_;
    std::array<Column, 3> columns;
    columns.fill({std::vector<Lanes>(ladder_.rungs.size()), 0.0});
    for (i64 batch = first; batch < end; ++batch) {
      const i64 first_strip = batch * Lanes::size * stride();
      const Lanes starts = make_lanes([&](std::size_t lane) {
        return strips_.range.low + (first_strip + lane * stride() - 0.5) * step_;
      });
      for (int k = 0; k < 2 * harmonics; ++k) {
        transforms[k].move_to((k + 1.0) * starts);
        for (std::size_t term = 0; term < terms; ++term) {
          const auto index = static_cast<int>(term);
          transforms[k].fill(weights_.rows(index, false), &sums[k * terms + term], sets);
          if (k >= harmonics) continue;
          transforms[k].fill(weights_.rows(index, true), &sums[(2 * harmonics + k) * terms + term],
                             sets);
        }
      }
      for (int n = 0; n < band_; ++n) {
        fill_column(&sums[n * sets], rungs, columns[n % 3]);
        if (n < 2) continue;
        judge(columns[(n - 2) % 3], columns[(n - 1) % 3], columns[n % 3], first_strip + n - 2);
      }
    }
  }

  [[gnu::flatten]] void fill_column(const ComplexLanes* sums, std::span<WaveSums<capacity>> rungs,
                                    Column& column) const {
    const int harmonics = capacity == 1 ? 1 : series_.harmonics;
    const int size = 2 * harmonics + 1;
    for (std::size_t rung = 0; rung < rungs.size(); ++rung) {
      WaveSums<capacity>& at = rungs[rung];
      const ComplexLanes* next = sums;
      const auto combine = [&] {
        Lanes real = 0.0;
        Lanes imaginary = 0.0;
        for (const Lanes& factor : factors_[rung]) {
          real += factor * next->real();
          imaginary += factor * next++->imag();
        }
        return ComplexLanes(real, imaginary);
      };
      for (int k = 1; k <= 2 * harmonics; ++k) at.plain[k] = combine();
      for (int k = 1; k <= harmonics; ++k) at.times_y[k] = combine();
      Lanes conditional[conditional_size(2 * capacity + 1)];
      column.values[rung] = at.integrate(series_, strip_ridge, conditional);
      if (static_cast<int>(rung) != ladder_.rule_size / 2) continue;
      Lanes least = infinity();
      for (int j = 0; j < size; ++j) {
        if (series_.coefficients[j].is_free())
          least = smaller(least, conditional[size + j * size + j]);
      }
      column.least_pivot = 2.0 * least * least / at.plain[0].real();
    }
  }

  // Fills a strip of each lane's band, without the prior of f.
  void judge(const Column& left, const Column& middle, const Column& right, i64 first_strip) const {
    const std::vector<Lanes>& values = middle.values;
    const int edge = ladder_.rule_size;
    Lanes ceiling = -infinity();
    Lanes below = -infinity();
    Lanes guess = -infinity();
    Lanes largest = -infinity();
    for (int j = 0; j < std::ssize(values); ++j) {
      const Rung& rung = ladder_.rungs[j];
      const Lanes top = values[j] + rise_per_step * larger(fabs(left.values[j] - values[j]),
                                                           fabs(right.values[j] - values[j]));
      guess = larger(guess, values[j] + rung.log_volume);
      if (j < edge) largest = guess;
      if (j <= edge) ceiling = larger(ceiling, j < edge ? top + rung.margin : top);
      if (j < edge || !ladder_.reaches_below) continue;
      // Where the density still falls, it has no top nearby.
      const auto falls = top < values[j - 1];
      below = larger(below, select(falls, top, top + rung.margin) + rung.log_volume);
    }
    Lanes sum = 0.0;
    const auto mass_on = [&](int j) {
      return exp_of_minus_abs(values[j] + ladder_.rungs[j].log_volume - largest);
    };
    for (int j = 0; j < edge; ++j) sum += mass_on(j);
    const auto error_at = [&](int end, int next) {
      return rule_error(mass_on(end) / sum, values[end] + ladder_.rungs[end].fall - values[next] -
                                                ladder_.rungs[next].fall);
    };
    const Lanes error = edge > 1 ? error_at(0, 1) + error_at(edge - 1, edge - 2) : 0.0;

    const auto masses = each_of(largest + log(sum));
    const auto ceilings = each_of(ceiling);
    const auto bounds = each_of(below);
    const auto guesses = each_of(guess);
    const auto errors = each_of(error);
    const auto pivots = each_of(middle.least_pivot);
    for (std::size_t lane = 0; lane < Lanes::size; ++lane) {
      const std::size_t index = first_strip + lane * stride();
      if (index >= strips_.all.size()) break;
      strips_.all[index] = {static_cast<float>(masses[lane]),
                            static_cast<float>(ceilings[lane]),
                            static_cast<float>(bounds[lane]),
                            static_cast<float>(std::max(masses[lane], guesses[lane])),
                            static_cast<float>(errors[lane]),
                            !(pivots[lane] > least_sound_pivot)};
    }
  }

  const TimeSeries& series_;
  const RowWeights& weights_;
  Strips& strips_;
  const JitterLadder& ladder_;
  double step_;
  int band_;
  std::vector<FourierPlan> plans_;           // For each multiple of f.
  std::vector<std::vector<Lanes>> factors_;  // [rung][term]
  std::vector<WaveSums<capacity>> starts_;
};

void add_prior_of_frequency(Strips& strips) {
  const Prior& prior = strips.prior;
  double low = strips.place(0);
  double log_width = std::log(strips.place(1) - low);
  for (std::size_t k = 0; k < strips.all.size(); ++k) {
    const double high = strips.place(k + 1.0);
    if (prior.logarithmic) log_width = std::log(high - low);
    const auto log_share = static_cast<float>(prior.log_density(0.5 * (low + high)) + log_width);
    Strip& strip = strips.all[k];
    strip.log_mass += log_share;
    strip.log_below += log_share;
    strip.log_guess += log_share;
    strip.log_ceiling += static_cast<float>(prior.log_density(std::clamp(prior.center, low, high)));
    low = high;
  }
}

}  // namespace

double Strips::place(double index) const {
  const double f = range.low + (range.high - range.low) * (index / static_cast<double>(all.size()));
  return std::clamp(prior.natural(f), prior.low, prior.high);
}

const Parameter* free_jitter(const Target& target) {
  return target.parameters.back().part == Part::scatter ? &target.parameters.back() : nullptr;
}

std::optional<Strips> scan_strips(RunContext& context) {
  const Target& target = context.target;
  if (!target.series || target.scanned() != 0) return std::nullopt;
  const Parameter& f = target.parameters.front();
  const Interval range = value_range(f.prior, grid_reach(f));
  const double count = std::max(
      fewest_strips, std::ceil(strips_per_scan_step * (range.high - range.low) / f.scan_step));
  if (!suits_strips(target, count)) return std::nullopt;

  const TimeSeries& series = *target.series;
  const RowWeights weights(series, jitter_squares(free_jitter(target)), strip_tolerance);
  Strips strips = {f.prior, range, build_ladder(series, weights, free_jitter(target)),
                   std::vector<Strip>(static_cast<std::size_t>(count))};
  if (series.harmonics == 1) {
    StripScan<1>(series, weights, strips).run(context);
  } else {
    StripScan<most_harmonics>(series, weights, strips).run(context);
  }
  add_prior_of_frequency(strips);
  return strips;
}

}  // namespace tercet
