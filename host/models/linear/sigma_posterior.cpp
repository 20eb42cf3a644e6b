#include "host/models/linear/sigma_posterior.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>

#include "host/base/refuse.hpp"

namespace tercet::linear {
namespace {

constexpr double negligible_depth = 40;
constexpr int cells_per_interval = 32;
// The positive nodes of the 8-point Gauss-Legendre rule, with their weights.
constexpr std::array<std::array<double, 2>, 4> rule = {{{0.1834346424956498, 0.3626837833783620},
                                                        {0.5255324099163290, 0.3137066458778873},
                                                        {0.7966664774136267, 0.2223810344533745},
                                                        {0.9602898564975363, 0.1012285362903763}}};

struct Point {
  double x;
  double value;
};

// Points along ln sigma, close enough wherever there is mass or a peak could hide.
class AdaptiveGrid {
 public:
  AdaptiveGrid(const std::function<double(double)>& log_density, double low, double high) {
    const int intervals = std::max(8, static_cast<int>((high - low) / 2));
    for (int k = 0; k <= intervals; ++k) {
      const double x = std::lerp(low, high, static_cast<double>(k) / intervals);
      points.push_back({x, log_density(x)});
    }
    for (std::size_t before = 0; before != points.size();) {
      top = std::ranges::max(points, {}, &Point::value);
      before = points.size();
      std::vector<Point> finer;
      for (std::size_t k = 0; k < before; ++k) {
        finer.push_back(points[k]);
        if (k + 1 == before || !is_coarse(k)) continue;
        const double middle = std::midpoint(points[k].x, points[k + 1].x);
        finer.push_back({middle, log_density(middle)});
      }
      points = std::move(finer);
    }
  }

  // How far the log density lies below its peak, or that of sigma^2 times the density if less.
  double depth(const Point& point) const {
    return top.value - point.value - 2 * std::max(0.0, point.x - top.x);
  }
  double depth_of_interval(std::size_t k) const {
    return std::min(depth(points[k]), depth(points[k + 1]));
  }

  std::vector<Point> points;
  Point top = {};

 private:
  bool is_peak(std::size_t k) const {
    const double before = k > 0 ? points[k - 1].value : -infinity();
    return points[k].value > before && points[k].value > -1e299 &&
           (k + 1 == points.size() || points[k].value >= points[k + 1].value);
  }

  bool is_coarse(std::size_t k) const {
    const double width = points[k + 1].x - points[k].x;
    // The neighbours' slopes show a peak between two equal ends.
    double change = 0;
    for (std::size_t i = k > 0 ? k - 1 : 0; i <= k + 1 && i + 1 < points.size(); ++i)
      change = std::max(change, std::abs(points[i + 1].value - points[i].value) * width /
                                    (points[i + 1].x - points[i].x));
    const double below = std::max(0.0, depth_of_interval(k));
    if (width < 1e-13) return false;
    if (below > negligible_depth)
      return (is_peak(k) || is_peak(k + 1)) && change > below - negligible_depth;
    return width > 1 || change > 3 + below / 2;
  }
};

}  // namespace

SigmaPosterior::SigmaPosterior(const Spectrum& spectrum, const ScalePrior& prior) {
  if (!prior.is_free()) {
    log_z = spectrum.log_marginal(prior.lowest());
    nodes = {prior.prior.center};
    weights = {1};
    return;
  }
  const auto log_density = [&](double x) {
    return std::fmax(spectrum.log_marginal(x) + prior.log_kernel(x), -1e300);
  };
  const AdaptiveGrid grid(log_density, prior.lowest(), prior.highest());
  for (const Point& end : {grid.points.front(), grid.points.back()}) {
    if (std::abs(end.x) > 229 && grid.depth(end) < negligible_depth / 2)
      refuse(
          "the posterior of sigma does not fall off towards {}. Give it a prior that does, with "
          "--prior sigma=...",
          end.x < 0 ? "zero" : "infinity");
  }
  const auto density = [&](double x) { return std::exp(log_density(x) - grid.top.value); };
  double total = 0;
  for (std::size_t k = 0; k + 1 < grid.points.size(); ++k) {
    if (grid.depth_of_interval(k) > negligible_depth) continue;
    const double start = grid.points[k].x;
    const double width = grid.points[k + 1].x - start;
    for (const auto& [offset, weight] : rule) {
      for (const double x : {start + width * (1 - offset) / 2, start + width * (1 + offset) / 2}) {
        nodes.push_back(std::exp(x));
        total += weights.emplace_back(weight * width / 2 * density(x));
      }
    }
    double left = grid.points[k].value;
    for (int cell = 0; cell < cells_per_interval; ++cell) {
      const double step = width / cells_per_interval;
      const double right = log_density(start + (cell + 1) * step * (1 - 1e-12));
      // A rise of exactly 0 would make the formulas 0 / 0.
      const double rise = std::clamp(right - left, -100.0, 100.0) + 1e-100;
      cells_.push_back({start + cell * step, step, rise, mass_});
      mass_ += step * std::exp(left - grid.top.value) * std::expm1(rise) / rise;
      left = right;
    }
  }
  for (double& weight : weights) weight /= total;
  log_z = grid.top.value + std::log(total) + prior.log_norm();
}

double SigmaPosterior::quantile(double share) const {
  if (cells_.empty()) return nodes[0];
  const auto next = std::ranges::upper_bound(cells_, share * mass_, {}, &Cell::mass_below);
  const Cell& cell = next[-1];
  const double within = (share * mass_ - cell.mass_below) /
                        ((next == cells_.end() ? mass_ : next->mass_below) - cell.mass_below);
  return std::exp(cell.start + cell.width * std::log1p(within * std::expm1(cell.rise)) / cell.rise);
}

}  // namespace tercet::linear
