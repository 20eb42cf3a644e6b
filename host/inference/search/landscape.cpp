#include "host/inference/search/landscape.hpp"
#include "host/samplers/initial_values.hpp"

#include <algorithm>
#include <cmath>

namespace tercet::search {
namespace {

constexpr int usual_pool = 64;

}  // namespace

double Wall::slack(const double* natural) const {
  double rest = 1;
  for (std::size_t i = 0; i < origin.size(); ++i) rest -= normal[i] * (natural[i] - origin[i]);
  return rest;
}

// For each point the log likelihood or, with the gradient after it, the log density.
std::vector<double> Landscape::evaluate(Space space, std::span<const double> points) {
  const bool with_gradient = space == Space::unconstrained;
  const std::size_t width = with_gradient ? 1 + dim() : 1;
  const std::size_t count = points.size() / dim();
  const auto per_launch =
      static_cast<std::size_t>(std::min(65536.0, log.calls_per_launch(with_gradient)));
  std::vector<double> all;
  for (std::size_t first = 0; first < count && !is_stopped(); first += per_launch) {
    const std::span<const double> some =
        points.subspan(first * dim(), std::min(per_launch, count - first) * dim());
    const auto launch = [&] {
      Evaluations at = log.context.allocate_points(space, static_cast<int>(some.size() / dim()));
      std::ranges::copy(some, at.points.begin());
      log.context.evaluate(at);
      if (!with_gradient) return std::move(at.log_like);
      std::vector<double> rows;
      for (int k = 0; k < at.count; ++k) {
        rows.push_back(at.log_density(k));
        rows.insert(rows.end(), at.extras_of(k), at.extras_of(k + 1));
      }
      return rows;
    };
    append(all, log.recall([&] { return hash_of(some, width); }, launch));
  }
  all.resize(count * width, -infinity());
  return all;
}

std::vector<double> Landscape::place_draws(std::size_t count) {
  constexpr std::size_t per_task = 64;
  const RunContext& context = log.context;
  const std::span<const double> given =
      context.target.starts.empty() ? context.initial_values() : context.target.starts;
  std::vector<double> points(count * dim());
  context.pool.for_each(static_cast<int>((count + per_task - 1) / per_task), [&](int task) {
    for (std::size_t k = task * per_task; k < std::min(count, (task + 1) * per_task); ++k) {
      const auto number = static_cast<u32>(placed_ + k);
      Random random(context.settings.seed, Purpose::search, number, 1);
      double* natural = &points[k * dim()];
      for (int i = 0; i < dim(); ++i)
        natural[i] = quantiles_[i].from_unit(priors[i], random.uniform());
      if (number >= 64 || given.empty()) continue;
      move_near(context.target, row_of(given, number % (given.size() / dim()), dim()),
                Space::natural, 1e-7 * number, random, natural);
    }
  });
  placed_ += count;
  return points;
}

PriorDraws Landscape::prior_draws(int count) {
  PriorDraws draws = std::exchange(spare_, {});
  const auto missing = std::max<i64>(0, count - std::ssize(draws.log_likes));
  const std::vector<double> points =
      place_draws((missing + usual_pool - 1) / usual_pool * usual_pool);
  append(draws.points, points);
  append(draws.log_likes, evaluate(Space::natural, points));
  return draws;
}

std::vector<double> Landscape::log_likes(std::span<const double> natural) {
  const std::size_t count = natural.size() / dim();
  if (count % usual_pool == 0 || spare_.log_likes.size() >= most_spare_draws)
    return evaluate(Space::natural, natural);
  const std::vector<double> spare = place_draws(usual_pool - count % usual_pool);
  std::vector<double> points(natural.begin(), natural.end());
  append(points, spare);
  std::vector<double> values = evaluate(Space::natural, points);
  append(spare_.points, spare);
  append(spare_.log_likes, std::span(values).subspan(count));
  values.resize(count);
  return values;
}

double Landscape::log_prior(const double* natural) const {
  double sum = 0;
  for (const Prior& prior : priors) sum += prior.log_density(*natural++);
  return sum;
}

double Landscape::log_barrier(const double* natural) const {
  double sum = 0;
  for (const Wall& wall : walls) sum += std::log(std::max(0.0, wall.slack(natural)));
  return sum;
}

std::vector<double> Landscape::values(std::span<const double> points) {
  std::vector<double> natural(points.size());
  std::vector<double> values(points.size() / dim());
  for (std::size_t k = 0, at = 0; k < values.size(); ++k) {
    for (const Prior& prior : priors) {
      const bool is_finite = std::isfinite(points[at]);
      const Unconstrained<double> placed = prior.from_unconstrained(is_finite ? points[at] : 0);
      natural[at++] = placed.natural;
      values[k] += is_finite ? placed.log_density : -infinity();
    }
    values[k] += log_barrier(&natural[k * dim()]);
  }
  const std::vector<double> likes = log_likes(natural);
  for (std::size_t k = 0; k < values.size(); ++k)
    values[k] = std::abs(values[k] + likes[k]) < 1e200 ? values[k] + likes[k] : -infinity();
  return values;
}

void Landscape::add_barrier(std::span<const double> point, double* value_and_gradient) const {
  const Point natural = natural_of(point);
  value_and_gradient[0] += log_barrier(natural.data());
  for (const Wall& wall : walls) {
    const double slack = wall.slack(natural.data());
    for (int i = 0; i < dim(); ++i)
      value_and_gradient[1 + i] -=
          wall.normal[i] * priors[i].from_unconstrained(point[i]).natural_slope / slack;
  }
}

Slopes Landscape::slopes(std::span<const double> points, std::span<const double> steps) {
  const std::size_t count = points.size() / dim();
  std::vector<double> moved;
  for (std::size_t k = 0; k < count && !has_gradient(); ++k) {
    for (int i = -1; i < dim(); ++i) {
      append(moved, row_of(points, k, dim()));
      if (i >= 0) moved[moved.size() - dim() + i] += steps[k * dim() + i];
    }
  }
  std::vector<double> rows =
      has_gradient() ? evaluate(Space::unconstrained, points) : values(moved);
  Slopes found;
  for (std::size_t k = 0; k < count; ++k) {
    double* row = &rows[k * (1 + dim())];
    if (has_gradient() && !walls.empty()) add_barrier(row_of(points, k, dim()), row);
    found.values.push_back(std::abs(row[0]) < 1e200 ? row[0] : -infinity());
    for (int i = 0; i < dim(); ++i) {
      const double slope =
          has_gradient() ? row[1 + i] : (row[1 + i] - row[0]) / steps[k * dim() + i];
      found.gradients.push_back(std::abs(slope) < 1e150 ? slope : 0);
    }
  }
  return found;
}

Point Landscape::natural_of(std::span<const double> point) const {
  Point natural(dim());
  for (int i = 0; i < dim(); ++i) natural[i] = priors[i].from_unconstrained(point[i]).natural;
  return natural;
}

Point Landscape::unconstrained_of(std::span<const double> natural) const {
  Point point(dim());
  for (int i = 0; i < dim(); ++i) {
    const double u = priors[i].to_unconstrained(natural[i]);
    point[i] = std::isinf(u) ? std::copysign(30.0, u) : u;
  }
  return point;
}

Point Landscape::difference(std::span<const double> a, std::span<const double> b) const {
  Point offset(dim());
  for (int i = 0; i < dim(); ++i)
    offset[i] = priors[i].periodic ? std::remainder(b[i] - a[i], two_pi) : b[i] - a[i];
  return offset;
}

std::vector<std::size_t> highest(std::span<const double> scores, std::size_t most, double least) {
  std::vector<std::size_t> order;
  for (std::size_t k = 0; k < scores.size(); ++k) {
    if (scores[k] > least) order.push_back(k);
  }
  const auto is_higher = [&](std::size_t a, std::size_t b) {
    return std::pair(scores[b], a) < std::pair(scores[a], b);
  };
  const auto end = order.begin() + static_cast<i64>(std::min(most, order.size()));
  std::ranges::nth_element(order, end, is_higher);
  order.erase(end, order.end());
  std::ranges::sort(order, is_higher);
  return order;
}

}  // namespace tercet::search
