// Natural-gradient steps from the density's values alone (Wierstra et al. 2014). For x = m + A y
// and r = ln (p / q), the gradients in m and A are the means of y r and (y y' - 1) r / 2.
#include "host/inference/search/variational.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/mixture/algebra.hpp"
#include "host/stats/particles.hpp"

namespace tercet::search {
namespace {

constexpr int most_steps = 96;
constexpr int patience = 6;

// The coordinates t of kernels/transport.hpp, about a centre. Only two bounds are undone, since a
// positive parameter is more often normal in its logarithm.
MapShape chart_at(const Landscape& landscape, std::span<const double> center,
                  const MatrixXd& factor) {
  MapShape chart = {{center.begin(), center.end()}, Point(center.size(), 1)};
  for (int i = 0; i < landscape.dim(); ++i) {
    const double b = warp_at(landscape.priors[i], center[i]);
    const bool is_far = b > 0 && 3.5 * factor.row(i).norm() * std::max(b, 1 - b) < 1;
    chart.warps.push_back(is_far ? b : -1);
  }
  return chart;
}

// With the factor as widths, and axes that differ from them.
TransportMap map_of(MapShape chart, const MatrixXd& factor) {
  const VectorXd widths = factor.rowwise().norm();
  const MatrixXd scaled = widths.cwiseInverse().asDiagonal() * factor;
  const MatrixXd correlations = scaled * scaled.transpose();
  Spectrum spectrum = spectrum_of(values_of(correlations), static_cast<int>(widths.size()));
  for (double& value : spectrum.values) value = std::sqrt(std::max(value, 1e-15)) - 1;
  chart.width.assign(widths.begin(), widths.end());
  chart.gains = std::move(spectrum.values);
  chart.axes = std::move(spectrum.axes);
  return TransportMap(chart);
}

}  // namespace

void move_to_bulk(Landscape& landscape, Maximum& maximum) {
  const int dim = landscape.dim();
  const int count = 64 * (2 + dim / 2);
  const TransportMap& start = maximum.candidate.map;
  const MatrixXd identity = MatrixXd::Identity(dim, dim);
  MatrixXd factor = as_rows(start.images_of(values_of(identity)), dim).transpose().colwise() -
                    VectorXd::Map(start.center().data(), dim);
  MapShape chart = chart_at(landscape, start.center(), factor);
  double log_volume = start.log_volume();
  double best = -infinity();
  double log_mass = -infinity();
  double spread = infinity();
  for (int step = 0, idle = 0; step < most_steps && idle < patience && spread > 0.5; ++step) {
    // Opposite pairs keep the even part of r out of the mean's gradient, and the odd out of A's.
    const MatrixXd half = as_rows(normal_draws(count / 2, dim, 1, landscape.new_stream()), dim);
    MatrixXd y(dim, count);
    y << half.transpose(), -half.transpose();
    const MatrixXd offsets = factor * y;
    std::vector<double> log_ratios =
        log_densities_in(landscape, TransportMap(chart), values_of(offsets));
    // A copy, since Eigen's sums depend on how an array is aligned.
    ArrayXd r = ArrayXd::Map(log_ratios.data(), count);
    r += 0.5 * y.colwise().squaredNorm().array().transpose() + log_volume + dim * half_log_two_pi;
    log_ratios.assign(r.begin(), r.end());
    const double middle = quantile_of(log_ratios, 0.5);
    if (middle == -infinity()) return;
    log_mass = quantile_of(log_ratios, 0.84);
    spread = log_mass - middle;
    idle = middle > best + 0.3 ? 0 : idle + 1;
    if (idle == 0) best = middle;
    r = ((r - middle) / std::max(spread, 1.5)).max(-4.0).min(3.0);
    r = (r - r.mean()) / count;
    const MatrixXd weighted = y * r.matrix().asDiagonal();
    const MatrixXd gradient = weighted * y.transpose();
    const Spectrum spectrum = spectrum_of(values_of(gradient), dim);
    const ArrayXd log_gains = 0.4 * ArrayXd::Map(spectrum.values.data(), dim).max(-1.0).min(1.0);
    const VectorXd shift = factor * weighted.rowwise().sum();
    const Point center = TransportMap(chart).images_of(values_of(shift));
    if (!VectorXd::Map(center.data(), dim).allFinite()) break;
    // The new chart's unit differs from the old one's by its slope there.
    const ArrayXd b = ArrayXd::Map(chart.warps.data(), dim);
    const ArrayXd units =
        (b < 0).select(1, 1 / ((1 + (1 - b) * shift.array()) * (1 - b * shift.array())));
    const MatrixXd turned = factor * MatrixXd::Map(spectrum.axes.data(), dim, dim);
    factor = units.matrix().asDiagonal() * turned * log_gains.exp().matrix().asDiagonal();
    log_volume += log_gains.sum() + units.log().sum();
    chart = chart_at(landscape, center, factor);
  }
  const double log_density = landscape.values(chart.center)[0];
  if (log_density == -infinity()) return;
  maximum.candidate = {map_of(chart, factor), log_mass, log_density, std::max(spread * spread, 2.0),
                       true};
}

}  // namespace tercet::search
