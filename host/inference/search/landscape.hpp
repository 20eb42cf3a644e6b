// The posterior as a search sees it. Arrays of points are [point][dim].
#pragma once

#include "host/inference/search/quantile_table.hpp"
#include "host/samplers/call_log.hpp"

namespace tercet::search {

using Point = std::vector<double>;

struct Slopes {
  std::vector<double> values;
  std::vector<double> gradients;
};

// Evaluated points of the natural space.
struct PriorDraws {
  std::vector<double> points;
  std::vector<double> log_likes;
};

// A plane in the natural space, beyond which the likelihood is zero.
struct Wall {
  Point origin;
  Point normal;

  // It is 1 at the origin, and 0 on the plane.
  double slack(const double* natural) const;
};

class Landscape {
 public:
  explicit Landscape(CallLog& log) : log(log), priors(log.context.target.priors()) {}

  CallLog& log;
  const std::vector<Prior> priors;
  // While it has any, the density is multiplied by their slacks. That makes it smooth, with its
  // maximum in the bulk of the mass.
  std::vector<Wall> walls;

  int dim() const { return static_cast<int>(priors.size()); }
  bool has_gradient() const { return log.context.target.has_gradient; }
  bool is_frugal() const { return log.context.settings.frugal.value_or(false); }
  // At a limit of the run. After the first launch, every density is then zero.
  bool is_stopped() const { return log.calls() > 0 && log.limit_reached(); }

  // At least so many fresh ones. The first few of a search lie at the points that the user gave.
  PriorDraws prior_draws(int count);
  // Up to so many are made ahead, in the places that other batches leave empty in a pool.
  std::size_t most_spare_draws = 0;

  // Of points in the natural space.
  std::vector<double> log_likes(std::span<const double> natural);
  double log_prior(const double* natural) const;
  double log_barrier(const double* natural) const;

  // The log density in the unconstrained space, and its gradient. Without the model's own gradient,
  // each point takes forward differences with its row of `steps`.
  std::vector<double> values(std::span<const double> points);
  Slopes slopes(std::span<const double> points, std::span<const double> steps);

  Point natural_of(std::span<const double> point) const;
  Point unconstrained_of(std::span<const double> natural) const;
  // b - a, the short way round for an angle.
  Point difference(std::span<const double> a, std::span<const double> b) const;

  u64 new_stream() { return hash_of({1.0 * ++streams_}, ~log.context.settings.seed); }

 private:
  std::vector<QuantileTable> quantiles_ = {priors.begin(), priors.end()};

  std::vector<double> evaluate(Space space, std::span<const double> points);
  void add_barrier(std::span<const double> point, double* value_and_gradient) const;
  std::vector<double> place_draws(std::size_t count);

  PriorDraws spare_;
  u32 placed_ = 0;
  u32 streams_ = 0;
};

inline void append(std::vector<double>& all, std::span<const double> more) {
  all.insert(all.end(), more.begin(), more.end());
}

inline std::span<const double> row_of(std::span<const double> all, std::size_t k, std::size_t dim) {
  return all.subspan(k * dim, dim);
}

// The indices of the highest scores above `least`, highest first.
std::vector<std::size_t> highest(std::span<const double> scores, std::size_t most,
                                 double least = -infinity());

}  // namespace tercet::search
