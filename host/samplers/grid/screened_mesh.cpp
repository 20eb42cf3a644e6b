#include "host/samplers/grid/screened_mesh.hpp"

#include <algorithm>
#include <cmath>

#include "host/cpu/cpu_backend.hpp"
#include "host/samplers/grid/floor.hpp"
#include "host/samplers/stage.hpp"
#include "host/stats/weighted.hpp"
#include "problems/spectrum/sum_table.hpp"

namespace tercet {
namespace {

// In the log likelihood.
constexpr double most_table_error = 1e-3;

// A checkpoint keeps them, since its mesh covers these and no others.
std::vector<int> peaks_of(RunContext& context, const Strips& strips, double log_z,
                          Fineness fineness) {
  std::vector<int> runs;
  Stage stage(context, "peak strips", [&](Fields& fields) {
    fields("runs", runs);
    fields.require(runs.size() % 2 == 0 && !runs.empty() && std::ranges::is_sorted(runs) &&
                   runs.front() == 0 && runs.back() == std::ssize(strips.all));
  });
  if (!stage.resumed()) runs = choose_peaks(strips, log_z, fineness);
  stage.finish();
  return runs;
}

std::shared_ptr<Backend> table_for(RunContext& context, const Strips& strips,
                                   std::span<const Interval> peaks, const Floor& floor,
                                   double calls) {
  const Target& target = context.target;
  std::vector<Interval> covered;
  const auto cover = [&](double low, double high) {
    const Interval range = {strips.prior.value(low), strips.prior.value(high)};
    if (covered.empty() || range.low > covered.back().high + 1 / target.series->span)
      covered.push_back(range);
    covered.back().high = range.high;
  };
  auto cell = floor.cells.begin();
  for (const Interval& peak : peaks) {
    for (; cell != floor.cells.end() && cell->low[0] < peak.low; ++cell)
      cover(cell->low[0], cell->low[0] + cell->width[0]);
    cover(peak.low, peak.high);
  }
  TableDomain domain = {{}, std::move(covered), jitter_squares(free_jitter(target))};
  for (const int i : target.axes(Space::collapsed))
    domain.axes.push_back(target.parameters[i].prior);
  auto table =
      tabulate_sums(*target.series, domain, calls, context.pool, context.backend.interrupt);
  return table ? make_cpu_backend(std::move(table), context.pool) : nullptr;
}

// The table's largest error beside the likelihood itself, in cells that are picked by mass.
double table_error(RunContext& context, const Mesh& mesh) {
  std::vector<double> masses;
  masses.reserve(mesh.cells.size());
  for (const GridCell& cell : mesh.cells) masses.push_back(std::exp(cell.log_mass - mesh.log_z));
  Evaluations exact = context.allocate_points(Space::collapsed, 32);
  int k = 0;
  for (const std::size_t pick : resample(masses, exact.count, 0.5)) {
    mesh.cells[pick].locate(k % GridCell::node_count(exact.dim), exact.point(k), exact.dim);
    ++k;
  }
  Evaluations tabled = exact;
  context.evaluate(exact);
  tabled.run_on(*mesh.table);
  double error = 0;
  for (k = 0; k < exact.count; ++k)
    error = std::max(error, std::abs(exact.log_like[k] - tabled.log_like[k]));
  return error;
}

Mesh mesh_of_peaks(RunContext& context, const Strips& strips, double log_z, Fineness fineness) {
  const std::vector<int> runs = peaks_of(context, strips, log_z, fineness);
  std::vector<Interval> peaks;
  double calls = 0;
  for (std::size_t run = 0; run < runs.size(); run += 2) {
    peaks.push_back({strips.place(runs[run]), strips.place(runs[run + 1])});
    calls += 50.0 * (runs[run + 1] - runs[run]);
  }
  Mesh mesh;
  mesh.floor = floor_between(strips, runs, log_z);
  // A draw takes about two calls at a peak, and ten on the floor.
  const double draws = std::max(context.settings.ess_target(), fewest_grid_draws(fineness));
  calls += draws * (2 + 8 * std::min(1.0, std::exp(mesh.floor.log_mass - log_z)));
  if (context.device().is_host()) mesh.table = table_for(context, strips, peaks, mesh.floor, calls);
  refine_peaks(context, peaks, fineness, mesh);
  if (!mesh.table) return mesh;
  if (const double error = table_error(context, mesh); error < most_table_error) {
    mesh.relative_error += error;
    return mesh;
  }
  Mesh plain;
  plain.floor = std::move(mesh.floor);
  refine_peaks(context, peaks, fineness, plain);
  return plain;
}

}  // namespace

Mesh build_screened_mesh(RunContext& context, Fineness fineness) {
  require_grid_fits(context.target);
  const std::optional<Strips> strips = scan_strips(context);
  if (!strips) return build_mesh(context, fineness);
  const double guess = guess_log_z(*strips);
  Mesh mesh = mesh_of_peaks(context, *strips, guess, fineness);
  // A narrow peak holds less than its strip's guess, and more of the others then count.
  if (mesh.log_z < guess - 1 &&
      (mesh.log_z < guess - 10 || mesh.floor.log_error > mesh.log_z + std::log(1e-5)))
    mesh = mesh_of_peaks(context, *strips, mesh.log_z, fineness);
  if (fineness == Fineness::fine) sample_floor(*strips, mesh.log_z, mesh.floor);
  mesh.strips = std::ssize(strips->all);
  return mesh;
}

}  // namespace tercet
