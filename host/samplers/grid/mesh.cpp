#include "host/samplers/grid/mesh.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/memory.hpp"
#include "host/samplers/stage.hpp"

namespace tercet {

static void serialize(Fields& fields, GridCell& cell) {
  for (double& low : cell.low) fields("low", low);
  for (double& width : cell.width) fields("width", width);
  fields("log_volume", cell.log_volume);
  fields("log_mass", cell.log_mass);
  fields("log_ceiling", cell.log_ceiling);
  fields("log_error", cell.log_error);
  fields("roughest_axis", cell.roughest_axis);
  fields.require(cell.roughest_axis >= 0 && cell.roughest_axis < max_grid_dim);
}

namespace {

// A cell has four nodes along the scan, so a fine scan tries at least 40,000 frequencies.
constexpr int fine_scan_cells = 10000;
constexpr int coarse_scan_cells = 64;
// With more numbers than this in the data, the first cells are only as fine as the scan's step.
constexpr double most_fine_scan_data = 4000;
constexpr double coarse_error = 0.01;
constexpr int cells_per_launch = 1 << 14;
// Shares of Z: a cell is split if its error may pass the first, and dropped below the second.
const double log_tolerance = std::log(1e-8);
const double log_negligible = std::log(1e-14);

// The first cells' edges along a stretch of one axis, in the prior's natural coordinate.
std::vector<double> axis_edges(const Parameter& parameter, int fewest_cells, Interval range) {
  const Prior& prior = parameter.prior;
  const bool scanned = parameter.scan_step > 0;
  const Interval whole = natural_range(prior, grid_reach(parameter));
  std::vector<double> edges = {range.low};
  const double even_step = (whole.high - whole.low) / fewest_cells;
  while (edges.back() < range.high) {
    double next = edges.back() + even_step;
    if (scanned)
      next = std::min(next, prior.natural(prior.value(edges.back()) + parameter.scan_step));
    if (std::ssize(edges) > most_grid_cells())
      refuse_grid_size(fmt::format("the prior of {} is so wide", parameter.name));
    if (!(next > edges.back())) {
      throw GridRefusal(
          fmt::format("the prior of {} is too narrow to divide into cells", parameter.name));
    }
    edges.push_back(next > range.high - 1e-3 * (next - edges.back()) ? range.high : next);
  }
  return edges;
}

// Along the scanned parameter they cover only the peaks, if any are given.
std::vector<GridCell> first_cells(const Target& target, std::span<const Interval> peaks,
                                  Fineness fineness) {
  const std::vector<int> axes = target.axes(Space::collapsed);
  const bool is_fine =
      fineness == Fineness::fine && target.data_size < most_fine_scan_data && peaks.empty();
  const int scan_cells = is_fine ? fine_scan_cells : coarse_scan_cells;
  const int usual_cells = target.scanned() >= 0 ? 2 : axes.size() < 3 ? 16 : 8;
  std::vector<GridCell> cells(1);
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const Parameter& parameter = target.parameters[axes[axis]];
    const bool is_scanned = axes[axis] == target.scanned();
    const Interval whole = natural_range(parameter.prior, grid_reach(parameter));
    std::vector<Interval> pieces;
    for (const Interval& range : is_scanned && !peaks.empty() ? peaks : std::span(&whole, 1)) {
      const std::vector<double> edges =
          axis_edges(parameter, is_scanned ? scan_cells : usual_cells, range);
      for (std::size_t k = 0; k + 1 < edges.size(); ++k) pieces.push_back({edges[k], edges[k + 1]});
    }
    if (std::ssize(cells) * std::ssize(pieces) > most_grid_cells())
      refuse_grid_size("the priors are so wide");
    std::vector<GridCell> divided;
    divided.reserve(cells.size() * pieces.size());
    for (GridCell cell : cells) {
      for (const auto [low, high] : pieces) {
        cell.low[axis] = low;
        cell.width[axis] = high - low;
        divided.push_back(cell);
      }
    }
    cells = std::move(divided);
  }
  return cells;
}

GridJob job_for(const Target& target, const std::vector<int>& axes) {
  GridJob job = {{0, static_cast<int>(axes.size())}, nullptr};
  for (int axis = 0; axis < job.dim; ++axis) {
    const Parameter& parameter = target.parameters[axes[axis]];
    job.low_ends[axis] = natural_range(parameter.prior, grid_reach(parameter)).low;
    if (axes[axis] == target.scanned()) job.scanned_axis = axis;
    if (parameter.part == Part::scatter && !parameter.prior.logarithmic) job.scatter_axis = axis;
  }
  return job;
}

// Evaluates the cells from `first` on, and moves `first` past them.
void evaluate(RunContext& context, const Mesh& mesh, GridJob job, std::vector<GridCell>& cells,
              std::size_t& first, std::string_view stage) {
  job.expected_steps = GridCell::node_count(job.dim);
  for (; first < cells.size(); first += job.workers) {
    require_within_limits(context);
    const auto per_launch = std::min<std::size_t>(
        cells_per_launch, context.calls_per_launch() / GridCell::node_count(job.dim));
    job.workers = static_cast<int>(std::min(per_launch, cells.size() - first));
    Mirror<GridCell> batch(context.device(), std::span(cells).subspan(first, job.workers));
    job.cells = batch.data();
    mesh.run(context, job);
    batch.fetch();
    context.report(stage, static_cast<double>(first + job.workers) / cells.size());
  }
}

double log_total(const std::vector<GridCell>& cells, double GridCell::*term,
                 double log_rest = -infinity()) {
  const double top = std::max(std::ranges::max(cells, {}, term).*term, log_rest);
  double sum = log_rest > -infinity() ? std::exp(log_rest - top) : 0;
  for (const GridCell& cell : cells) {
    if (cell.*term > top - 50) sum += std::exp(cell.*term - top);
  }
  return top + std::log(sum);
}

// The least error for which a cell is split, if about `most_splits` may be.
double split_threshold(const Mesh& mesh, double most_splits) {
  const double tolerated = mesh.log_z + log_tolerance;
  std::vector<double> errors;
  for (const GridCell& cell : mesh.cells) {
    if (cell.log_error >= tolerated) errors.push_back(cell.log_error);
  }
  if (errors.size() <= most_splits) return tolerated;
  const auto last = errors.begin() + static_cast<i64>(most_splits);
  std::ranges::nth_element(errors, last, std::greater());
  return *last;
}

void split(const GridCell& cell, std::vector<GridCell>& halves) {
  const int axis = cell.roughest_axis;
  GridCell half = cell;
  half.width[axis] /= 2;
  if (half.width[axis] < 1e-14 * std::abs(half.low[axis])) {
    throw GridRefusal("a peak is narrower than double precision can resolve");
  }
  halves.push_back(half);
  half.low[axis] += half.width[axis];
  halves.push_back(half);
}

// Near a frequency that the times cannot tell from 0, or from its mirror image, a strong peak is a
// cusp far narrower than the scan's step. So the best first cells are scanned again, more finely.
void rescan_best(const Parameter& scanned, int axis, Mesh& mesh, std::vector<GridCell>& fresh) {
  constexpr int pieces = 8;
  std::vector<double> ceilings(mesh.cells.size());
  std::ranges::transform(mesh.cells, ceilings.begin(), &GridCell::log_ceiling);
  const auto last =
      ceilings.begin() + std::min(32 + std::ssize(ceilings) / 100, std::ssize(ceilings) - 1);
  std::ranges::nth_element(ceilings, last, std::greater());
  std::erase_if(mesh.cells, [&](GridCell cell) {
    const double low = cell.low[axis];
    const double step = scanned.prior.value(low + cell.width[axis]) - scanned.prior.value(low);
    if (cell.log_ceiling <= *last || step < scanned.scan_step / pieces) return false;
    cell.width[axis] /= pieces;
    for (int k = 0; k < pieces; ++k) {
      cell.low[axis] = low + k * cell.width[axis];
      fresh.push_back(cell);
    }
    return true;
  });
}

// Each sweep splits the cells in most doubt, so that rival peaks are refined in step before the
// floor is. No cell is dropped before the end: it comes back into play if the estimate of Z falls.
void refine(RunContext& context, const std::string& stage_name, std::vector<GridCell> fresh,
            Fineness fineness, Mesh& mesh) {
  const std::vector<int> axes = context.target.axes(Space::collapsed);
  const auto dim = static_cast<int>(axes.size());
  const GridJob job = job_for(context.target, axes);
  double most_splits = 1024;
  std::size_t fresh_done = 0;
  Stage stage(context, stage_name, [&](Fields& fields) {
    fields("cells", mesh.cells);
    fields("evaluated_cells", mesh.evaluated_cells);
    fields("log_z", mesh.log_z);
    fields("fresh_cells", fresh);
    fields("fresh_done", fresh_done);
    fields("most_splits", most_splits);
    fields.require(!mesh.cells.empty() || !fresh.empty());
  });
  for (; !fresh.empty(); fresh_done = 0) {
    evaluate(context, mesh, job, fresh, fresh_done,
             mesh.cells.empty() ? "grid" : "refining the grid");
    mesh.evaluated_cells += std::ssize(fresh);
    mesh.cells.insert(mesh.cells.end(), fresh.begin(), fresh.end());
    mesh.log_z = log_total(mesh.cells, &GridCell::log_mass, mesh.floor.log_mass);
    if (mesh.log_z == -infinity())
      throw_nowhere_finite(mesh.evaluated_cells * GridCell::node_count(dim));
    fresh.clear();
    if (job.scanned_axis >= 0 && mesh.evaluated_cells == std::ssize(mesh.cells))
      rescan_best(context.target.parameters[axes[job.scanned_axis]], job.scanned_axis, mesh, fresh);
    // The peaks need be no more precise than the floor.
    const double log_goal =
        fineness == Fineness::coarse ? mesh.log_z + std::log(coarse_error) : mesh.floor.log_error;
    if (log_goal > mesh.log_z + log_tolerance && fresh.empty() &&
        log_total(mesh.cells, &GridCell::log_error) < log_goal)
      break;
    const double threshold = split_threshold(mesh, most_splits *= 1.2);
    std::erase_if(mesh.cells, [&](const GridCell& cell) {
      const bool in_doubt = cell.log_error >= threshold;
      if (in_doubt) split(cell, fresh);
      return in_doubt;
    });
    if (mesh.evaluated_cells + std::ssize(fresh) > most_grid_cells()) {
      refuse_grid_size("the posterior is a thin ridge or has a hard edge");
    }
  }
  stage.finish();
  mesh.relative_error =
      std::exp(log_total(mesh.cells, &GridCell::log_error, mesh.floor.log_error) - mesh.log_z);
  std::erase_if(mesh.cells,
                [&](const GridCell& cell) { return cell.log_mass < mesh.log_z + log_negligible; });
}

}  // namespace

// A cell is allowed ten times its size, for the copies that growth and a checkpoint make.
i64 most_grid_cells() {
  return static_cast<i64>(std::min(4e6, memory_limit() / (10 * sizeof(GridCell))));
}

[[noreturn]] void refuse_grid_size(std::string_view cause) {
  throw GridRefusal(
      fmt::format("a grid would need more than {} cells, since {}", most_grid_cells(), cause));
}

void Mesh::run(RunContext& context, const AnyJob& job) const {
  if (!table) return context.run(job);
  context.check_interrupt();
  table->run(job);
}

void Mesh::evaluate(RunContext& context, Evaluations& at) const {
  if (!table) return context.evaluate(at);
  at.run_on(*table);
}

double fewest_grid_draws(Fineness fineness) {
  return fineness == Fineness::fine ? 50000 : least_ess;
}

void require_within_limits(const RunContext& context) {
  if (!context.limit_reached()) return;
  throw GridRefusal(
      "it was not complete within the limit on time or calls, which narrower priors would help");
}

double grid_reach(const Parameter& parameter) {
  // A scan costs in proportion to its range.
  if (parameter.scan_step > 0) return parameter.prior.logarithmic ? 6 : 10;
  return parameter.prior.logarithmic ? 10 : 40;
}

void require_grid_fits(const Target& target) {
  const auto dim = static_cast<int>(target.axes(Space::collapsed).size());
  if (dim > max_grid_dim) {
    throw GridRefusal(fmt::format("a grid spans at most {} parameters, and this model needs {}",
                                  max_grid_dim, dim));
  }
  for (const int i : target.linear) {
    if (i < 0) continue;
    const Prior& prior = target.parameters[i].prior;
    if (prior.logarithmic ||
        (prior.kind != PriorKind::uniform && prior.kind != PriorKind::normal)) {
      throw GridRefusal(fmt::format("{} can be integrated out only under a uniform or normal prior",
                                    target.parameters[i].name));
    }
  }
}

Mesh build_mesh(RunContext& context, Fineness fineness) {
  require_grid_fits(context.target);
  Mesh mesh;
  refine(context, "mesh", first_cells(context.target, {}, fineness), fineness, mesh);
  return mesh;
}

void refine_peaks(RunContext& context, std::span<const Interval> peaks, Fineness fineness,
                  Mesh& mesh) {
  refine(context, "peaks", first_cells(context.target, peaks, fineness), fineness, mesh);
}

}  // namespace tercet
