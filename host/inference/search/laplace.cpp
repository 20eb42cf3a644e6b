#include "host/inference/search/laplace.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tercet::search {
namespace {

constexpr int usual_passes = 6;

// Along each direction, the sd of the normal that falls as the density does over two of those sds.
// A second derivative would mislead at a wall, a cusp or a flat top. With no `directions` they are
// the coordinates, and there may be several centres, whose log densities are `tops`.
Point widths_along(Landscape& landscape, std::span<const double> centers,
                   std::span<const double> tops, std::span<const double> directions, Point widths,
                   int most_passes) {
  const int dim = landscape.dim();
  std::vector<int> open(widths.size());
  std::iota(open.begin(), open.end(), 0);
  for (int pass = 0; pass < most_passes && !open.empty(); ++pass) {
    std::vector<double> points;
    for (const int k : open) {
      for (const double reach : {-2 * widths[k], 2 * widths[k]}) {
        append(points, row_of(centers, k / dim, dim));
        double* point = &points[points.size() - dim];
        if (directions.empty()) point[k % dim] += reach;
        for (int i = 0; i < dim && !directions.empty(); ++i)
          point[i] += reach * directions[k * dim + i];
      }
    }
    const std::vector<double> values = landscape.values(points);
    auto next = values.begin();
    std::erase_if(open, [&](int k) {
      const double value = tops[k / dim];
      const auto [lower, higher] = std::minmax({next[0], next[1]});
      next += 2;
      // Where one side is far steeper, it is a wall, and the other side gives the width.
      const double both = value - 0.5 * (lower + higher);
      const double fall = higher < value ? std::min(both, 3 * (value - higher)) : both;
      const double factor =
          fall > 0 ? std::clamp(std::sqrt(2 / fall), pass < 2 ? 1e-3 : 0.2, 30.0) : 8;
      const bool is_angle = directions.empty() && landscape.priors[k % dim].periodic;
      widths[k] =
          std::min(widths[k] * (fall < infinity() ? std::pow(factor, pass < 3 ? 1 : 0.6) : 0.25),
                   is_angle ? 1.8 : infinity());
      return std::abs(std::log(factor)) < 0.3 || (is_angle && widths[k] == 1.8);
    });
  }
  return widths;
}

// Of minus the log density, in units of the widths.
std::vector<double> hessian_at(Landscape& landscape, const Point& center, double value,
                               const Point& widths) {
  constexpr double step = 0.05;
  const int dim = landscape.dim();
  std::vector<double> points;
  const auto add_pair = [&](int i, int j) {
    for (const double reach : {-step, step}) {
      append(points, center);
      points[points.size() - dim + i] += reach * widths[i];
      if (j != i) points[points.size() - dim + j] += reach * widths[j];
    }
  };
  std::vector<double> hessian(i64{dim} * dim);
  for (int i = 0; i < dim; ++i) {
    for (int j = landscape.has_gradient() ? i : 0; j <= i; ++j) add_pair(i, j);
  }
  if (landscape.has_gradient()) {
    const Slopes found = landscape.slopes(points, {});
    for (int i = 0; i < dim; ++i) {
      for (int j = 0; j < dim && std::isfinite(found.values[2 * i] + found.values[2 * i + 1]);
           ++j) {
        const double half =
            widths[j] *
            (found.gradients[2 * i * dim + j] - found.gradients[(2 * i + 1) * dim + j]) /
            (4 * step);
        hessian[i * dim + j] += half;
        hessian[j * dim + i] += half;
      }
    }
  } else {
    const std::vector<double> values = landscape.values(points);
    const auto bend = [&](int i, int j) {
      const int at = i * (i + 1) + 2 * j;
      return ((value - values[at]) + (value - values[at + 1])) / (step * step);
    };
    for (int i = 0; i < dim; ++i) {
      for (int j = 0; j <= i; ++j) {
        const double entry = i == j ? bend(i, i) : 0.5 * (bend(i, j) - bend(i, i) - bend(j, j));
        hessian[i * dim + j] = hessian[j * dim + i] = std::isfinite(entry) ? entry : 0;
      }
    }
  }
  for (int i = 0; i < dim; ++i) {
    if (!(hessian[i * dim + i] > 0)) hessian[i * dim + i] = 1;
  }
  return hessian;
}

Candidate candidate_of(const MapShape& shape, double value) {
  const TransportMap map(shape);
  return {map, value + map.log_volume() + map.dim() * half_log_two_pi, value};
}

Maximum uncorrelated_maximum(Landscape& landscape, const Climb& climb, int most_passes) {
  const Point widths =
      widths_along(landscape, climb.point, {&climb.value, 1}, {}, climb.widths(), most_passes);
  return {candidate_of({climb.point, widths}, climb.value), widths, climb.point, climb.value};
}

void add_correlations(Landscape& landscape, Maximum& maximum, int most_passes = usual_passes) {
  const int dim = landscape.dim();
  if (dim == 1 || dim > most_correlated_parameters) return;
  const std::span<const double> center = maximum.candidate.map.center();
  MapShape shape = {{center.begin(), center.end()}, maximum.widths};
  const double value = maximum.candidate.log_density;
  const Spectrum spectrum =
      spectrum_of(hessian_at(landscape, shape.center, value, shape.width), dim);
  std::vector<double> directions = spectrum.axes;
  for (std::size_t at = 0; at < directions.size(); ++at) directions[at] *= shape.width[at % dim];
  Point guesses(dim);
  for (int k = 0; k < dim; ++k) guesses[k] = 1 / std::sqrt(std::abs(spectrum.values[k]) + 1e-10);
  const Point widths =
      widths_along(landscape, shape.center, {&value, 1}, directions, guesses, most_passes);
  for (int k = 0; k < dim; ++k) {
    if (!(std::abs(std::log(widths[k])) > 0.02)) continue;
    shape.gains.push_back(std::max(widths[k], 1e-12) - 1);
    append(shape.axes, row_of(spectrum.axes, k, dim));
  }
  maximum.candidate = candidate_of(shape, value);
}

void measure_misfit(Landscape& landscape, Candidate& candidate) {
  const std::vector<double> ratios = log_ratios_under(landscape, candidate.map, 1, 64);
  const double spread = (ratios[58] - ratios[16]) / 2;
  candidate.misfit = std::isfinite(spread) ? spread * spread : infinity();
}

}  // namespace

std::vector<double> log_densities_in(Landscape& landscape, const TransportMap& map,
                                     std::span<const double> ys) {
  std::vector<double> log_volumes;
  const std::vector<double> points = map.images_of(ys, &log_volumes);
  std::vector<double> values = landscape.values(points);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!(values[k] > -infinity())) continue;
    values[k] += log_volumes[k];
    // An angle's turns must count once in all. This window is 1 at the centre, and its area is 2
    // pi.
    for (int i = 0; i < map.dim(); ++i) {
      if (landscape.priors[i].periodic)
        values[k] -= std::pow(points[k * map.dim() + i] - map.center()[i], 2) / (2 * two_pi);
    }
  }
  return values;
}

std::vector<double> log_ratios_under(Landscape& landscape, const TransportMap& map, double sd,
                                     int draws) {
  const int dim = map.dim();
  const std::vector<double> ys = normal_draws(draws, dim, sd, landscape.new_stream());
  std::vector<double> ratios = log_densities_in(landscape, map, ys);
  for (int k = 0; k < draws; ++k) {
    const double* y = &ys[i64{k} * dim];
    ratios[k] +=
        0.5 * inner_product(y, y, dim) / (sd * sd) + dim * (half_log_two_pi + std::log(sd));
  }
  std::ranges::sort(ratios);
  return ratios;
}

Maximum sketch_maximum(Landscape& landscape, const Climb& climb) {
  Maximum maximum = uncorrelated_maximum(landscape, climb, 3);
  add_correlations(landscape, maximum, 1);
  maximum.candidate.misfit = 0;
  return maximum;
}

Maximum laplace_maximum(Landscape& landscape, const Climb& climb) {
  Maximum maximum = uncorrelated_maximum(landscape, climb, 9);
  const int dim = landscape.dim();
  double best = maximum.candidate.log_mass + 2;
  add_correlations(landscape, maximum);
  measure_misfit(landscape, maximum.candidate);
  if (maximum.candidate.misfit < least_misfit_of_neck + 1e-3 * dim) return maximum;
  std::vector<double> path;
  for (const Point& point : climb.path) append(path, point);
  std::vector<double> centers;
  std::vector<double> tops;
  Point widths;
  for (std::size_t k = 0; const double value : landscape.values(path)) {
    const Point& point = climb.path[k++];
    if (!(value < climb.value - 1 && value > climb.value - 60 - 8 * dim)) continue;
    append(centers, point);
    tops.push_back(value);
    append(widths, maximum.widths);
  }
  widths = widths_along(landscape, centers, tops, {}, widths, usual_passes);
  bool has_moved = false;
  for (std::size_t k = 0; k < tops.size(); ++k) {
    const auto center = row_of(centers, k, dim);
    const auto own = row_of(widths, k, dim);
    const Candidate there =
        candidate_of({{center.begin(), center.end()}, {own.begin(), own.end()}}, tops[k]);
    if (!(there.log_mass > best)) continue;
    best = there.log_mass;
    maximum.candidate = there;
    maximum.widths.assign(own.begin(), own.end());
    has_moved = true;
  }
  if (has_moved) {
    add_correlations(landscape, maximum);
    measure_misfit(landscape, maximum.candidate);
  }
  return maximum;
}

}  // namespace tercet::search
