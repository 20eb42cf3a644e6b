#include "host/samplers/grid/jitter_ladder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/samplers/grid/mesh.hpp"
#include "problems/spectrum/wave_sums.hpp"

namespace tercet {
namespace {

constexpr int rule_size = 6;
// How far the log density falls at the box's edges.
constexpr double fall_below = 22;
constexpr double fall_above = 13;

// At a frequency where all waves' sums vanish.
double quiet_log_like(const TimeSeries& series, const RowWeights& weights, double square) {
  Lanes factors[RowWeights::most_terms];
  weights.factors(Lanes(square), factors);
  WaveSums<most_harmonics> sums;
  std::ranges::fill(sums.plain, ComplexLanes(0.0, 0.0));
  std::ranges::fill(sums.times_y, ComplexLanes(0.0, 0.0));
  sums.start(weights, factors, weights.log_norm(square));
  Lanes conditional[conditional_size(2 * most_harmonics + 1)];
  return each_of(sums.integrate(series, 0, conditional))[0];
}

struct WeightedPoint {
  double place;
  double weight;
};

// The Gauss rule of a discrete measure on [0, 1], highest node first. Stieltjes's procedure gives
// the orthonormal polynomials, and bisection on their changes of sign gives the nodes.
std::vector<WeightedPoint> gauss_rule(const std::vector<WeightedPoint>& measure) {
  std::vector<double> means;
  std::vector<double> norms = {0};
  for (const WeightedPoint& point : measure) norms[0] += point.weight;
  norms[0] = std::sqrt(norms[0]);
  // The polynomials so far. While it lacks a norm, the last is not divided by it.
  const auto values_at = [&](double place) {
    std::array<double, rule_size + 1> values = {1 / norms[0]};
    for (std::size_t k = 0; k < means.size(); ++k) {
      values[k + 1] = (place - means[k]) * values[k] - (k > 0 ? norms[k] * values[k - 1] : 0);
      if (k + 1 < norms.size()) values[k + 1] /= norms[k + 1];
    }
    return values;
  };
  const auto moment = [&](int k, bool times_place) {
    double sum = 0;
    for (const auto [place, weight] : measure) {
      const double value = values_at(place)[k];
      sum += weight * value * value * (times_place ? place : 1);
    }
    return sum;
  };
  for (int k = 0; k < rule_size; ++k) {
    means.push_back(moment(k, true));
    norms.push_back(std::sqrt(moment(k + 1, false)));
  }

  std::vector<WeightedPoint> rule;
  for (int node = 0; node < rule_size; ++node) {
    Interval bracket = {0, 1};
    for (int step = 0; step < 44; ++step) {
      const double middle = std::midpoint(bracket.low, bracket.high);
      const auto values = values_at(middle);
      int nodes_above = 0;
      for (int k = 0; k < rule_size; ++k) nodes_above += (values[k] > 0) != (values[k + 1] > 0);
      (nodes_above > node ? bracket.low : bracket.high) = middle;
    }
    const auto values = values_at(bracket.high);
    rule.push_back({bracket.high,
                    1 / std::inner_product(values.begin(), values.end() - 1, values.begin(), 0.0)});
  }
  return rule;
}

class LadderBuilder {
 public:
  LadderBuilder(const TimeSeries& series, const RowWeights& weights, const Parameter& jitter)
      : series_(series),
        weights_(weights),
        prior_(jitter.prior),
        range_(natural_range(prior_, grid_reach(jitter))) {}

  JitterLadder build() {
    find_box();
    add_rule();
    ladder_.rungs.push_back(rung_at(ladder_.box.low));
    ladder_.reaches_below = ladder_.box.low > range_.low;
    while (ladder_.rungs.back().natural > range_.low) add_lower_rung();
    return ladder_;
  }

 private:
  double square_at(double natural) const { return std::pow(prior_.value(natural), 2); }
  double z_at(double natural) const { return weights_.z_of(square_at(natural)); }

  double natural_at(double z) const {
    return std::max(range_.low, prior_.natural(std::sqrt(weights_.x_of(std::max(z, 0.0)))));
  }

  double log_density(double natural) const {
    return quiet_log_like(series_, weights_, square_at(natural)) + prior_.log_density(natural);
  }

  Rung rung_at(double natural) const {
    return {natural, square_at(natural), prior_.log_density(natural), -infinity(), 0};
  }

  // Zooms in until the posterior fills most of the box.
  void find_box() {
    constexpr int steps = 48;
    Interval& box = ladder_.box = range_;
    for (int first = 0, last = 0; last - first < steps * 3 / 4;) {
      const auto place = [&](int k) { return std::lerp(box.low, box.high, 1.0 * k / steps); };
      std::array<double, steps + 1> values;
      for (int k = 0; k <= steps; ++k) values[k] = log_density(place(k));
      const double top = ladder_.quiet_log_density = std::ranges::max(values);
      for (first = 0; first + 1 < steps && values[first + 1] < top - fall_below;) ++first;
      for (last = steps; last - 1 > first && values[last - 1] < top - fall_above;) --last;
      box = {place(first), place(last)};
    }
  }

  // The posterior at the nodes of so many cells across the box, with z scaled to [0, 1].
  std::vector<WeightedPoint> measure_on(int cells, Interval z) {
    const auto [low, high] = ladder_.box;
    std::vector<WeightedPoint> measure;
    for (int node = 0; node < 4 * cells; ++node) {
      const int cell = node / 4;
      const double at = std::lerp(low, high, (cell + GridCell::abscissa(node % 4)) / cells);
      measure.push_back({(z_at(at) - z.low) / (z.high - z.low), log_density(at)});
      ladder_.quiet_log_density = std::max(ladder_.quiet_log_density, measure.back().weight);
    }
    for (int node = 0; WeightedPoint & point : measure) {
      point.weight = (high - low) / cells * GridCell::weight(node++ % 4, 1) *
                     std::exp(point.weight - ladder_.quiet_log_density);
    }
    return measure;
  }

  void add_rule() {
    const Interval z = {z_at(ladder_.box.low), z_at(ladder_.box.high)};
    // Under a logarithmic prior, a narrow peak may stand at the end of a long plateau.
    std::vector<WeightedPoint> measure;
    double log_total = infinity();
    for (int cells = 16; cells <= 1 << 14; cells *= 2) {
      measure = measure_on(cells, z);
      double total = 0;
      for (const WeightedPoint& point : measure) total += point.weight;
      const double before = std::exchange(log_total, ladder_.quiet_log_density + std::log(total));
      if (std::abs(log_total - before) < 1e-5) break;
    }
    const double top = ladder_.quiet_log_density;
    double shortfall = infinity();
    for (const auto [place, weight] : gauss_rule(measure)) {
      Rung& rung = ladder_.rungs.emplace_back(rung_at(natural_at(std::lerp(z.low, z.high, place))));
      rung.fall = top - log_density(rung.natural);
      rung.log_volume = std::log(weight) + rung.fall;
      shortfall = std::min(shortfall, rung.fall);
    }
    // The nodes are up to 1.4 sd apart, which leaves 0.25 for a top between two.
    for (Rung& rung : ladder_.rungs) rung.margin = 0.15 + std::max(0.25, shortfall);
  }

  // At its top the log likelihood curves in z by about the Fisher information. Each step is so long
  // that its margin is a quarter of the fall without a signal, so that noise stays negligible.
  void add_lower_rung() {
    constexpr double margin_per_bend = 0.15;
    Rung& upper = ladder_.rungs.back();
    const double z = z_at(upper.natural);
    const double least = upper.square - weights_.x_of(-infinity());
    double information = 0;
    for (const double variance : series_.variances)
      information += 0.5 * std::pow(least / (variance + upper.square), 2);
    const double fall =
        std::max(fall_below, ladder_.quiet_log_density - log_density(upper.natural));
    const double step = std::min(3.0, std::sqrt(fall / 4 / (margin_per_bend * information)));
    Rung lower = rung_at(natural_at(z - step));
    lower.log_volume = std::log(upper.natural - lower.natural);
    lower.margin = margin_per_bend * information * std::pow(z - z_at(lower.natural), 2);
    upper.log_volume = std::max(upper.log_volume, lower.log_volume);
    upper.margin = std::max(upper.margin, lower.margin);
    ladder_.rungs.push_back(lower);
  }

  const TimeSeries& series_;
  const RowWeights& weights_;
  const Prior& prior_;
  Interval range_;
  JitterLadder ladder_ = {{}, rule_size, false, {}, 0};
};

}  // namespace

JitterLadder build_ladder(const TimeSeries& series, const RowWeights& weights,
                          const Parameter* jitter) {
  if (jitter != nullptr) return LadderBuilder(series, weights, *jitter).build();
  return {{Rung{}}, 1, false, {0, 1}, quiet_log_like(series, weights, 0)};
}

Interval jitter_squares(const Parameter* jitter) {
  if (jitter == nullptr) return {0, 0};
  const Interval range = value_range(jitter->prior, grid_reach(*jitter));
  return {range.low * range.low, range.high * range.high};
}

}  // namespace tercet
