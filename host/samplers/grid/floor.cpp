#include "host/samplers/grid/floor.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

// A strip with less than this share of Z is left out.
const double log_negligible_strip = std::log(1e-18);
// The error of the likelihoods themselves, from their sums and weights.
constexpr double least_floor_error = 5e-4;

// Of one strip, as shares of Z.
struct Doubts {
  double mass = 0;
  double bound = 0;
  double bias = 0;        // These errors add up.
  double scatter = 0;     // These have either sign.
  bool is_rough = false;  // Then only the bound is known.
};

// Errors of the midpoint rule cancel within a peak, but for a wave that the strips sample at an
// arbitrary phase: for a normal peak it is 2 exp(-2 pi^2 sd^2), with the sd in strips.
Doubts doubts_of(const Strips& strips, std::size_t k, double log_z) {
  const Strip& strip = strips.all[k];
  const double origin = log_z - strips.ladder.quiet_log_density;
  const std::size_t left = k > 0 ? k - 1 : k;
  const std::size_t right = std::min(k + 1, strips.all.size() - 1);
  const double volume = (strips.place(k + 1.0) - strips.place(1.0 * k)) *
                        (strips.ladder.box.high - strips.ladder.box.low);
  if (std::max<double>(strip.log_below, strip.log_ceiling + std::max(0.0, volume - 1)) - origin <
      log_negligible_strip)
    return {};
  const auto share = [&](double log_mass) { return std::exp(std::min(log_mass - origin, 100.0)); };
  Doubts doubts;
  doubts.mass = share(strip.log_mass);
  const double below = share(strip.log_below);
  doubts.bound = below + volume * share(strip.log_ceiling);
  const double bend =
      std::abs(strips.all[left].log_mass + strips.all[right].log_mass - 2 * strip.log_mass);
  doubts.bias = strip.rule_error * doubts.mass + below;
  doubts.scatter = 2 * std::exp(-0.5 * two_pi * two_pi / (bend + 0.5)) * doubts.mass;
  doubts.is_rough = bend > 8 || doubts.bias > 0.02 * doubts.mass;
  return doubts;
}

GridCell cell_of(const Strips& strips, std::size_t k) {
  const JitterLadder& ladder = strips.ladder;
  GridCell cell = {};
  cell.low[0] = strips.place(1.0 * k);
  cell.low[1] = ladder.box.low;
  cell.width[0] = strips.place(k + 1.0) - cell.low[0];
  cell.width[1] = ladder.box.high - ladder.box.low;
  cell.log_volume = std::log(cell.width[0] * cell.width[1]);
  cell.log_mass = ladder.quiet_log_density + strips.all[k].log_mass;
  cell.log_ceiling = ladder.quiet_log_density + strips.all[k].log_ceiling;
  return cell;
}

}  // namespace

double guess_log_z(const Strips& strips) {
  const double top = std::ranges::max(strips.all, {}, &Strip::log_guess).log_guess;
  double sum = 0;
  for (const Strip& strip : strips.all) {
    if (strip.log_guess > top - 30) sum += std::exp(strip.log_guess - top);
  }
  return strips.ladder.quiet_log_density + top + std::log(sum);
}

std::vector<int> choose_peaks(const Strips& strips, double log_z, Fineness fineness) {
  // Shares of Z.
  const double slack = fineness == Fineness::fine ? 1 : 10;
  const double most_mass = 2e-3 * slack;
  const double most_scatter = 2e-5 * slack;
  const double most_bias = 1e-6 * slack;
  const double most_unknown = 1e-14;

  const std::vector<Strip>& all = strips.all;
  const auto count = static_cast<int>(all.size());
  const auto best = std::ranges::max_element(all, {}, &Strip::log_guess) - all.begin();
  std::vector<int> runs;
  for (int k = 0; k < count; ++k) {
    const Doubts doubts = doubts_of(strips, k, log_z);
    const bool is_peak = doubts.is_rough ? doubts.bound > most_unknown
                                         : doubts.mass > most_mass || doubts.bias > most_bias ||
                                               doubts.scatter > most_scatter;
    if (!is_peak && !all[k].is_degenerate && k != best && k > 0 && k < count - 1) continue;
    // On to the valleys, where the midpoint rule can end with little error.
    int first = std::max(0, k - 1);
    int last = std::min(count - 1, k + 1);
    const int done = runs.empty() ? 0 : runs.back();
    constexpr int reach = 8;
    while (first > std::max(done, k - reach) && all[first - 1].log_mass < all[first].log_mass)
      --first;
    while (last < std::min(count - 1, k + reach) && all[last + 1].log_mass < all[last].log_mass)
      ++last;
    if (runs.empty() || first > done) {
      runs.insert(runs.end(), {first, last + 1});
    } else {
      runs.back() = std::max(done, last + 1);
    }
  }
  return runs;
}

Floor floor_between(const Strips& strips, const std::vector<int>& runs, double log_z) {
  Floor floor;
  double mass = 0;
  double bias = 0;
  double variance = 0;
  for (std::size_t run = 1; run + 1 < runs.size(); run += 2) {
    const int first = runs[run];
    const int end = runs[run + 1];
    for (int k = first; k < end; ++k) {
      const Doubts doubts = doubts_of(strips, k, log_z);
      bias += doubts.is_rough ? doubts.bound : doubts.bias;
      if (doubts.is_rough || doubts.mass == 0) continue;
      mass += doubts.mass;
      // The strips of one peak err together.
      variance += 3 * doubts.scatter * doubts.scatter;
      // The Euler-Maclaurin term at each end, from the slope there.
      for (const int outside : {k == first ? k - 1 : k, k == end - 1 ? k + 1 : k}) {
        if (outside == k) continue;
        const double slope = std::abs(strips.all[outside].log_mass - strips.all[k].log_mass);
        bias += doubts.mass * std::sinh(std::min(slope, 16.0) / 2) / 12;
      }
      if (floor.cells.empty()) floor.cells.reserve(strips.all.size() - k);
      floor.cells.push_back(cell_of(strips, k));
    }
    if (std::ssize(floor.cells) > most_grid_cells()) refuse_grid_size("the priors are so wide");
  }
  floor.log_mass = log_z + std::log(mass);
  floor.log_error = log_z + std::log(bias + 3 * std::sqrt(variance) + least_floor_error * mass);
  return floor;
}

void sample_floor(const Strips& strips, double log_z, Floor& floor) {
  if (floor.cells.empty()) return;
  floor.samples = floor.log_mass - log_z > std::log(1e-3) ? 4096 : 256;
  std::vector<double> masses;
  masses.reserve(floor.cells.size());
  for (const GridCell& cell : floor.cells)
    masses.push_back(std::exp(cell.log_mass - floor.log_mass));
  const double log_each = floor.log_mass - std::log(floor.samples);
  // The Gauss rule is for the jitter's square, and would bias its mean. So the nodes are evenly
  // spaced, from a start that the golden ratio moves on.
  const int nodes = strips.ladder.rule_size > 1 ? 8 : 1;
  double start = 0;
  for (const std::size_t pick : resample(masses, floor.samples, 0.5)) {
    const GridCell& cell = floor.cells[pick];
    const Prior& prior = strips.prior;
    const double f = 0.5 * (prior.value(cell.low[0]) + prior.value(cell.low[0] + cell.width[0]));
    start = std::fmod(start + std::numbers::phi, 1);
    for (int k = 0; k < nodes; ++k) {
      floor.nodes.push_back({{prior.natural(f), cell.low[1] + cell.width[1] * (k + start) / nodes},
                             log_each - cell.log_mass + cell.log_volume - std::log(nodes)});
    }
  }
}

}  // namespace tercet
