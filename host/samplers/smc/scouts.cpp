#include "host/samplers/smc/scouts.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/log_sum.hpp"

namespace tercet::smc {
namespace {

// So many times a part's own map takes in the scouts' draws. After that they get a new part.
constexpr int most_refits = 2;
constexpr int scouts = 64;
constexpr int length = 8;
// With a wider spread of log weights, the draws are annealed and do not rest on the map's tails.
constexpr double most_spread = 2;
// In widths of the map. So far out, a tail that chains seldom visit can still change an sd.
constexpr double least_remoteness = 5;

// While it lasts, its parts' chains are scouts.
class Expedition {
 public:
  Expedition(Population& population, PartList which, double least_log_weight)
      : population_(population),
        parts_(population.parts),
        ordinary_(parts_),
        which_(std::move(which)),
        bars_(parts_.size()) {
    std::erase_if(which_, [&](int k) { return !prepare(k, least_log_weight); });
  }
  Expedition(const Expedition&) = delete;
  Expedition& operator=(const Expedition&) = delete;
  ~Expedition() {
    parts_ = std::move(ordinary_);
    population_.update();
  }

  std::vector<UncoveredTail> run(bool only_traps) {
    if (!which_.empty()) population_.advance(which_, length);
    PartList remote = which_;
    std::erase_if(remote, [&](int k) {
      const Particles far = remote_draws(k);
      if (far.size() >= 2) start_at(k, far);
      return far.size() < 2;
    });
    if (!remote.empty()) {
      population_.tune(remote, 3);
      population_.advance(remote, length);
    }
    std::vector<UncoveredTail> found;
    std::erase_if(which_, [&](int k) {
      const bool is_remote = remote_draws(k).size() >= 8 * length;
      if (is_remote) found.push_back({k, high_draws(k, true), true});
      return is_remote || is_clear(k);
    });
    if (only_traps) release();
    for (const int k : which_) {
      const bool needs_part = parts_[k].refits >= most_refits;
      if (!is_clear(k)) found.push_back({k, high_draws(k, needs_part), needs_part});
    }
    return found;
  }

 private:
  bool prepare(int k, double least_log_weight) {
    Particles some = spread_of(parts_[k].draws, 512);
    some.append(parts_[k].heavy_draws.rows);
    std::vector<double> log_ratios = population_.log_densities(some.points());
    for (i64 n = 0; n < some.size(); ++n)
      log_ratios[n] = some.at(n, ParticleRow::log_density) - log_ratios[n];
    const double spread = (quantile_of(log_ratios, 0.84) - quantile_of(log_ratios, 0.16)) / 2;
    if (!(spread < most_spread)) return false;
    // Scouts see even log-normal weights higher, by their variance.
    bars_[k] = std::max(quantile_of(log_ratios, 0.5), population_.log_z()) +
               std::max(least_log_weight, spread * (spread + 2.5));
    Particles starts = outermost(parts_[k]);
    for (const std::size_t n : resample(normalize(log_ratios).weights, scouts - starts.size(), 0.5))
      starts.append(some.row(static_cast<i64>(n)));
    start_at(k, starts);
    parts_[k].tuning.beta = 2;
    // Where the map is wrong, only short steps succeed.
    parts_[k].tuning.jump_share = 0.05;
    parts_[k].tuning.step =
        std::min(parts_[k].tuning.step, 1.0) * (population_.has_gradient() ? 0.6 : 0.4);
    parts_[k].tuning.moves = 4;
    return true;
  }

  // The ends of the coordinates that reach furthest from the centre.
  static Particles outermost(const Part& part) {
    const Particles& draws = part.draws;
    std::vector<std::pair<double, i64>> ends(std::size_t{2} * draws.dim);
    for (i64 n = 0; n < draws.size(); ++n) {
      for (int i = 0; i < draws.dim; ++i) {
        const double score = (draws.point(n)[i] - part.map.center()[i]) / part.map.width()[i];
        auto& end = ends[2 * i + (score > 0 ? 1 : 0)];
        end = std::max(end, {std::abs(score), n});
      }
    }
    std::ranges::sort(ends, std::greater());
    Particles rows = {draws.dim};
    for (std::size_t n = 0; n < scouts / 2; ++n)
      rows.append(draws.row(ends[n % ends.size()].second));
    return rows;
  }

  void start_at(int k, const Particles& draws) {
    Particles starts = spread_of(draws, scouts);
    for (int n = 0; n < scouts; ++n) starts.at(n, ParticleRow::label) = k;
    parts_[k].states = population_.evaluate(starts, population_.has_gradient());
  }

  // They go on as ordinary chains.
  void release() {
    for (const int k : which_) {
      parts_[k].tuning = ordinary_[k].tuning;
      parts_[k].tuning.moves = 6;
    }
    for (int half = 0; half < 2 && !which_.empty(); ++half) population_.advance(which_, length);
  }

  bool is_clear(int k) const { return high_draws(k, false).size() < i64{4} * length; }

  // Those above the bar. A new part takes only those in the same direction as the highest.
  Particles high_draws(int k, bool on_one_side) const {
    const Particles& draws = parts_[k].draws;
    const int dim = draws.dim;
    const std::vector<double> log_ratios = draws.column(ParticleRow::log_ratio);
    const std::vector<double> y = parts_[k].map.whitened(population_.priors(), draws.points());
    const double* top = &y[(std::ranges::max_element(log_ratios) - log_ratios.begin()) * dim];
    Particles high = {dim};
    for (i64 n = 0; n < draws.size(); ++n) {
      if (log_ratios[n] > bars_[k] && (!on_one_side || inner_product(top, &y[n * dim], dim) > 0))
        high.append(draws.row(n));
    }
    return high;
  }

  Particles remote_draws(int k) const {
    const Particles high = high_draws(k, false);
    Particles remote = {high.dim};
    for (i64 n = 0; n < high.size(); ++n) {
      const auto is_near = [&](const Part& part) {
        for (int i = 0; i < high.dim; ++i) {
          if (!population_.priors()[i].periodic &&
              std::abs(high.point(n)[i] - part.map.center()[i]) >
                  least_remoteness * part.map.width()[i])
            return false;
        }
        return true;
      };
      if (std::ranges::none_of(parts_, is_near)) remote.append(high.row(n));
    }
    return remote;
  }

  Population& population_;
  std::vector<Part>& parts_;
  std::vector<Part> ordinary_;
  PartList which_;
  std::vector<double> bars_;
};

}  // namespace

std::vector<UncoveredTail> find_uncovered(Population& population, bool only_traps) {
  const std::vector<Part>& parts = population.parts;
  PartList which = population.all();
  std::erase_if(which,
                [&](int k) { return population.weight_of(parts[k]) < 0.1 * least_part_weight; });
  PartList undrawn = which;
  std::erase_if(undrawn, [&](int k) { return parts[k].draws.size() > 0; });
  if (!undrawn.empty()) population.advance(undrawn, length);
  return Expedition(population, which, only_traps ? 3 : 2).run(only_traps);
}

}  // namespace tercet::smc
