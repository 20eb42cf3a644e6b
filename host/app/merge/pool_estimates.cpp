#include "host/app/merge/pool_estimates.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {
namespace {

double square(double x) { return x * x; }

// The error of a weighted sum. Independent errors add in quadrature, and exact runs' in full.
class ErrorSum {
 public:
  void add(const Constituent& part, double weight, double error) {
    if (part.is_exact()) {
      shared_ += weight * error;
    } else {
      independent_ = std::hypot(independent_, weight * error);
    }
  }

  double total() const { return std::hypot(shared_, independent_); }

 private:
  double shared_ = 0;
  double independent_ = 0;
};

// Of a mixture whose weights sum to 1. Offsets from one member keep a Julian date's digits.
class PooledMoments {
 public:
  void add(double weight, double mean, double sd) {
    if (!origin_) origin_ = mean;
    shift_ += weight * (mean - *origin_);
    second_ += weight * (square(mean - *origin_) + square(sd));
  }

  double mean() const { return *origin_ + shift_; }
  double sd() const { return std::sqrt(std::max(second_ - square(shift_), 0.0)); }

 private:
  std::optional<double> origin_;
  double shift_ = 0;
  double second_ = 0;
};

bool is_same_mode(const Mode& one, const Mode& other) {
  for (std::size_t i = 0; i < one.center.size(); ++i) {
    const double reach =
        std::max(one.sd[i], other.sd[i]) + 4 * std::hypot(one.center_err[i], other.center_err[i]);
    if (std::abs(one.center[i] - other.center[i]) > reach + 1e-14 * std::abs(one.center[i]))
      return false;
  }
  return true;
}

struct Sighting {
  const Constituent* part;
  const Mode* mode;

  double weight() const { return part->share * mode->weight; }
};

Mode pool_sightings(std::span<const Sighting> sightings) {
  Mode pooled;
  ErrorSum weight_err;
  for (const Sighting& seen : sightings) {
    pooled.weight += seen.weight();
    weight_err.add(*seen.part, seen.part->share, seen.mode->weight_err);
  }
  pooled.weight_err = weight_err.total();
  for (std::size_t i = 0; i < sightings[0].mode->center.size(); ++i) {
    PooledMoments moments;
    double center_err = 0;
    for (const Sighting& seen : sightings) {
      const double share = seen.weight() / pooled.weight;
      moments.add(share, seen.mode->center[i], seen.mode->sd[i]);
      center_err = std::hypot(center_err, share * seen.mode->center_err[i]);
    }
    pooled.center.push_back(moments.mean());
    pooled.center_err.push_back(center_err);
    pooled.sd.push_back(moments.sd());
  }
  return pooled;
}

}  // namespace

std::optional<Estimate> pool_evidence(std::span<const Constituent> parts) {
  const auto precision = [](const Constituent& part) {
    return 1 / square(std::max(part.evidence()->error, 1e-12));
  };
  double top = -infinity();
  double total = 0;
  for (const Constituent& part : parts) {
    if (!part.evidence()) continue;
    top = std::max(top, part.evidence()->value);
    total += precision(part);
  }
  if (total == 0) return std::nullopt;
  double z = 0;
  ErrorSum error;
  for (const Constituent& part : parts) {
    if (!part.evidence()) continue;
    const double term = precision(part) / total * std::exp(part.evidence()->value - top);
    z += term;
    error.add(part, term, part.evidence()->error);
  }
  return Estimate{top + std::log(z), error.total() / z};
}

Marginal pool_moments(std::span<const Constituent> parts, std::size_t parameter) {
  PooledMoments moments;
  ErrorSum mcse;
  ErrorSum mcse_sd;
  double inverse_ess = 0;
  for (const Constituent& part : parts) {
    const Marginal& own = part.marginals[parameter];
    moments.add(part.share, own.mean, own.sd);
    mcse.add(part, part.share, own.mcse);
    mcse_sd.add(part, part.share, own.mcse_sd);
    inverse_ess += square(part.share) / own.ess_bulk;
  }
  return {.mean = moments.mean(),
          .sd = moments.sd(),
          .mcse = mcse.total(),
          .mcse_sd = mcse_sd.total(),
          .ess_bulk = 1 / inverse_ess};
}

std::vector<Mode> pool_modes(std::span<const Constituent> parts) {
  std::vector<std::vector<Sighting>> places;
  for (const Constituent& part : parts) {
    for (const Mode& mode : part.modes) {
      const Sighting seen = {&part, &mode};
      if (!(seen.weight() > 0)) continue;
      const auto place = std::ranges::find_if(places, [&](const std::vector<Sighting>& earlier) {
        return earlier.back().part != &part && is_same_mode(*earlier.front().mode, mode);
      });
      (place == places.end() ? places.emplace_back() : *place).push_back(seen);
    }
  }
  std::vector<Mode> modes(places.size());
  std::ranges::transform(places, modes.begin(), pool_sightings);
  std::ranges::stable_sort(modes, std::greater(), &Mode::weight);
  return modes;
}

std::optional<Disagreement> find_disagreement(std::span<const Estimate> estimates, double tests) {
  if (estimates.size() < 2) return std::nullopt;
  // A normal tail falls as exp(-z^2 / 2), so this keeps the rate of false alarms.
  const double pairs = 0.5 * static_cast<double>(estimates.size() * (estimates.size() - 1));
  const double limit = std::sqrt(16 + 2 * std::log(tests * pairs));
  const auto extreme = [&](double sign) -> std::size_t {
    const auto reach = [&](const Estimate& each) {
      return std::fmax(sign * each.value - limit * std::sqrt(0.5) * each.error, -infinity());
    };
    return std::ranges::max_element(estimates, {}, reach) - estimates.begin();
  };
  const std::size_t high = extreme(1);
  const std::size_t low = extreme(-1);
  const double rounding = 1e-14 * std::abs(estimates[high].value);
  const double errors = (estimates[high].value - estimates[low].value) /
                        (std::hypot(estimates[high].error, estimates[low].error) + rounding);
  if (!(errors > limit)) return std::nullopt;
  return Disagreement{std::min(low, high), std::max(low, high), errors};
}

}  // namespace tercet
