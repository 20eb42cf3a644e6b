#include "host/samplers/overflow.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace tercet {
namespace {

double natural_of(const Prior& prior, Space space, double coordinate) {
  if (space == Space::unit) return prior.from_unit(coordinate);
  return space == Space::unconstrained ? prior.from_unconstrained(coordinate).natural : coordinate;
}

// The value or its prior density has overflowed, or it has rounded onto the bound of its prior.
bool is_lost(const Prior& prior, double natural) {
  const double value = prior.value(natural);
  return !(std::abs(value) < 1e150) || natural == prior.low || natural == prior.high ||
         prior.log_density(natural) < prior.log_density(prior.from_unit(0.5)) - 745 ||
         ((prior.logarithmic || prior.low == 0) && value < 1e-150);
}

bool is_extreme(const Prior& prior, double natural) {
  constexpr double largest_exponent = 300;  // The square of its exponential is near overflow.
  constexpr double rare = 1e-3;
  if (std::abs(prior.value(natural)) > largest_exponent) return true;
  if (prior.kind == PriorKind::uniform || prior.kind == PriorKind::flat) return false;
  return std::abs(prior.to_unit(natural) - 0.5) > 0.5 - rare;
}

}  // namespace

void OverflowJudge::note(const Evaluations& at) {
  const auto best = std::ranges::max_element(at.log_like);
  if (at.dim < target_.dim() || at.count == 0 || !(*best > good_log_like_)) return;
  good_log_like_ = *best;
  good_.resize(at.dim);
  for (int i = 0; i < at.dim; ++i) {
    good_[i] =
        natural_of(target_.parameters[i].prior, at.space, at.point(best - at.log_like.begin())[i]);
  }
}

double OverflowJudge::log_like_at(Backend& backend, std::span<const double> natural) const {
  Evaluations at(target_, Space::natural, 1);
  std::ranges::copy(natural, at.points.begin());
  at.run_on(backend);
  return at.log_like[0];
}

bool OverflowJudge::is_overflow(Backend& backend, std::span<const double> natural) {
  constexpr int halvings = 40;
  constexpr double negligible = 50;
  bool extreme = false;
  for (int i = 0; i < target_.dim(); ++i) {
    if (is_lost(target_.parameters[i].prior, natural[i])) return true;
    extreme |= is_extreme(target_.parameters[i].prior, natural[i]);
  }
  // A look costs calls, so after the first few, ever fewer of the points get one.
  if (++points_seen_ > 6 && !std::has_single_bit(points_seen_)) return true;
  if (good_.empty()) {
    Evaluations at(target_, Space::natural, 64);
    for (int k = 0; k < at.count; ++k)
      at.draw_from_prior(target_, k, {0, Purpose::start, u32(k), 0});
    at.run_on(backend);
    note(at);
    if (good_.empty()) return false;
  }
  std::vector<double> inside = good_;
  std::vector<double> outside(natural.begin(), natural.end());
  std::vector<double> middle(inside.size());
  double at_edge = good_log_like_;
  for (int step = 0; step < halvings && at_edge > -1e100; ++step) {
    std::ranges::transform(inside, outside, middle.begin(),
                           [](double a, double b) { return 0.5 * (a + b); });
    const double value = log_like_at(backend, middle);
    (value > -infinity() ? inside : outside) = middle;
    if (value > -infinity()) at_edge = value;
  }
  for (int i = 0; i < target_.dim(); ++i) {
    const Prior& prior = target_.parameters[i].prior;
    at_edge += prior.log_density(inside[i]) - prior.log_density(good_[i]);
  }
  return (at_edge <= -1e100 && good_log_like_ > -1e100) ||
         (extreme && at_edge < good_log_like_ - negligible);
}

void OverflowJudge::require_overflow(Backend& backend, Space space, std::span<const double> point) {
  const std::vector<int> axes = target_.axes(space);
  std::vector<double> natural(axes.size());
  std::vector<std::string> parts(axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Parameter& parameter = target_.parameters[axes[i]];
    natural[i] = natural_of(parameter.prior, space, point[i]);
    parts[i] = fmt::format("{} = {}", parameter.name, parameter.prior.value(natural[i]));
  }
  if (std::ssize(axes) == target_.dim()) {
    FaultLog ignored;
    backend.faults = &ignored;
    const bool is_rejection = is_overflow(backend, natural);
    backend.faults = nullptr;
    if (is_rejection) return;
    try {
      log_like_at(backend, natural);  // A user's function words the error in its own terms.
    } catch (const ModelFault&) {
      // The error below does so for other models.
    }
  }
  throw ModelError(
      fmt::format("the log-likelihood is NaN or +inf at {}. Check the data for extreme values, or "
                  "keep the priors away from this point.",
                  fmt::join(parts, ", ")));
}

}  // namespace tercet
