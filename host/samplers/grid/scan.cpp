#include "host/samplers/grid/scan.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "host/samplers/grid/quadrature.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/weighted.hpp"
#include "kernels/reductions/grid_draws.hpp"

namespace tercet {
namespace {

// Up to this many scan steps, samplers that start from the prior meet every peak by themselves.
constexpr double most_blind_steps = 2000;
constexpr std::size_t most_peaks = 200;
constexpr double lightest_peak = 1e-4;
constexpr int floor_bands = 12;

// The cells within a stretch of the scanned parameter.
struct Band {
  std::vector<const GridCell*> cells;
  std::vector<double> masses;
  double mass = 0;
};

// The bands are of this width, and come heaviest first.
std::vector<Band> group_into_bands(const std::vector<const GridCell*>& cells, double log_z,
                                   const Prior& prior, int axis, double width) {
  std::map<double, Band> by_place;
  for (const GridCell* cell : cells) {
    Band& band = by_place[std::floor(prior.value(cell->low[axis]) / width)];
    band.cells.push_back(cell);
    band.mass += band.masses.emplace_back(std::exp(cell->log_mass - log_z));
  }
  std::vector<Band> bands;
  bands.reserve(by_place.size());
  for (auto& [place, band] : by_place) bands.push_back(std::move(band));
  std::ranges::stable_sort(bands, std::greater(), &Band::mass);
  return bands;
}

// A narrow band for each of the heaviest peaks, and a few wide ones for the floor that is left.
std::vector<Band> covering_bands(const Mesh& mesh, const Parameter& parameter, int axis) {
  std::vector<const GridCell*> cells;
  cells.reserve(mesh.cells.size());
  for (const GridCell& cell : mesh.cells) cells.push_back(&cell);
  std::vector<Band> bands =
      group_into_bands(cells, mesh.log_z, parameter.prior, axis, 2 * parameter.scan_step);
  cells.clear();
  for (; bands.size() > most_peaks || bands.back().mass < lightest_peak; bands.pop_back()) {
    cells.insert(cells.end(), bands.back().cells.begin(), bands.back().cells.end());
    if (bands.size() == 1) break;
  }
  const Interval range = value_range(parameter.prior, 4);
  for (Band& band : group_into_bands(cells, mesh.log_z, parameter.prior, axis,
                                     (range.high - range.low) / floor_bands)) {
    if (band.mass > 1e-7) bands.push_back(std::move(band));
  }
  return bands;
}

// A cluster of rough draws from the band's posterior, or none if they do not span the space. A
// linear parameter that falls outside its prior is reflected back inside.
std::vector<Cluster> fit_band(RunContext& context, const Band& band, u32 index) {
  const Target& target = context.target;
  const std::vector<int> axes = target.axes(Space::collapsed);
  Random random(context.settings.seed, Purpose::grid, index, ~u32{0});
  Evaluations at = context.allocate_points(Space::collapsed, 32 * target.dim());
  const std::vector<std::size_t> picks = resample(band.masses, at.count, random.uniform());
  for (int k = 0; k < at.count; ++k)
    place_in_cell(*band.cells[picks[k]], random, at.point(k), at.dim);
  context.evaluate(at);

  std::vector<double> points(i64{at.count} * target.dim());
  std::vector<double> linear(target.linear.size());
  for (int k = 0; k < at.count; ++k) {
    double* point = &points[i64{k} * target.dim()];
    for (int axis = 0; axis < at.dim; ++axis) point[axes[axis]] = at.point(k)[axis];
    const Conditional conditional(at.extras_of(k), static_cast<int>(target.linear.size()));
    conditional.draw(random, linear.data());
    for (int j = 0; j < std::ssize(linear); ++j) {
      if (target.linear[j] < 0) continue;
      const Prior& prior = target.parameters[target.linear[j]].prior;
      const double x =
          linear[j] + std::clamp(conditional.mean(j), prior.low, prior.high) - conditional.mean(j);
      point[target.linear[j]] =
          std::clamp(2 * std::clamp(x, prior.low, prior.high) - x, prior.low, prior.high);
    }
    for (int i = 0; i < target.dim(); ++i) point[i] = target.parameters[i].prior.to_unit(point[i]);
  }
  return cut_into_pieces(points, target.dim(), 0);
}

Scan scan_along(RunContext& context, int scanned) {
  const Target& target = context.target;
  const Mesh mesh = build_mesh(context);
  Quadrature grid = evaluate_nodes(context, mesh);
  const std::vector<int> axes = target.axes(Space::collapsed);
  const auto axis = static_cast<int>(std::ranges::find(axes, scanned) - axes.begin());
  Scan scan;
  scan.least_log_z =
      mesh.log_z + std::log(std::max(0.0, 1 - grid.total_cut)) - 4 * grid.rounding_error;
  scan.nodes = std::move(grid.nodes);
  scan.cut = grid.total_cut;
  for (const Band& band : covering_bands(mesh, target.parameters[scanned], axis)) {
    require_within_limits(context);
    for (const Cluster& peak : fit_band(context, band, scan.peaks.size()))
      scan.peaks.emplace_back(peak).share = band.mass;
  }
  // What the priors leave of the highest peaks could be less than a peak that the grid has dropped.
  if (grid.total_cut > 0.999) {
    scan.findings = {{Rule::peaks_cut_off, target.parameters[grid.most_cut_parameter].name}};
  }
  return scan;
}

}  // namespace

Scan scan_for_peaks(RunContext& context) {
  const int scanned = context.target.scanned();
  if (scanned < 0) return {};
  const Parameter& parameter = context.target.parameters[scanned];
  Scan scan;
  try {
    scan = scan_along(context, scanned);
  } catch (const GridRefusal& refusal) {
    scan.findings = {
        {.rule = Rule::scan_failed, .parameter = parameter.name, .words = {refusal.what()}}};
  }
  const Interval range = value_range(parameter.prior, 4);
  if (range.high - range.low < most_blind_steps * parameter.scan_step) scan.findings.clear();
  return scan;
}

Findings compare_with_scan(const Scan& scan, const Target& target, Result& result) {
  constexpr double most_errors = 4;
  if (scan.nodes.count() == 0) return {};
  if (result.log_z < scan.least_log_z - most_errors * result.log_z_err - 1e-4) {
    return {{Rule::scan_evidence, "", result.log_z, scan.least_log_z}};
  }
  const ModeMap& map = mode_map_of(target, result);
  const PointCloud nodes = scan.nodes.cloud();
  const std::vector<double> weights = shares_by_label(nodes, map.label(nodes));
  for (const Mode& mode : result.modes) {
    const double exact = weights[mode.label];
    const double allowed = most_errors * mode.weight_err + scan.cut / std::max(1 - scan.cut, 1e-9);
    if (std::max(exact, mode.weight) < notable_mode_weight ||
        std::abs(mode.weight - exact) <= allowed)
      continue;
    return {{Rule::scan_weight, "", mode.weight, exact}};
  }
  return {};
}

}  // namespace tercet
