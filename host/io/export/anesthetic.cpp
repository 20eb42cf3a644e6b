// PolyChord's dead-birth text, as anesthetic reads it: the parameters, ln L, and ln L at birth.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/io/export/formats.hpp"
#include "host/io/export/text.hpp"
#include "host/io/results/derived_files.hpp"

namespace tercet {
namespace {

// anesthetic takes -1e30 for -inf, and drops a point that is born and dies there, and with it the
// prior volume that it stands for. This keeps every level above that, and in its order.
double kept_level(double log_like) {
  constexpr double knee = -1e28;
  return log_like > knee ? log_like : knee * std::min(1 + std::log(log_like / knee) / 100, 9.0);
}

// Only the first draws from the prior stay born at -inf. The others that were born there replaced
// the excluded points, so they must follow their deaths. All are alike, so any will do.
std::vector<double> birth_levels(const SavedTable& dead) {
  std::vector<double> births = dead.column("log_like_birth");
  double first_draws = dead.column("live_points").front();
  for (double& birth : births) {
    if (birth > -infinity() || --first_draws < 0) birth = kept_level(birth);
  }
  return births;
}

std::string anesthetic_obstacle(const RunRecord& run) {
  if (run.has_file(dead_points_file_name)) return "";
  if (run.sampler != name_of(Sampler::nested))
    return fmt::format("it needs a run with --sampler nested, and this one used {}", run.sampler);
  return "this run stored no dead_points.csv, as runs with --frugal on do not";
}

Export to_anesthetic(const RunRecord& run) {
  const SavedTable dead = run.read_dead_points(run.names).value();
  std::vector<double> deaths = dead.column("log_like");
  std::ranges::transform(deaths, deaths.begin(), kept_level);
  const std::vector<double> births = birth_levels(dead);
  const std::size_t count = run.names.size();
  std::vector<std::span<const double>> columns(dead.columns.begin(), dead.columns.begin() + count);
  columns.insert(columns.end(), {deaths, births});

  const Estimate log_z = log_z_of(dead);
  const auto names = identifiers(run.names, {"logL", "logL_birth", "nlive", "weights"});
  return {{{"run.paramnames", paramnames(names, run)},
           {"run_dead-birth.txt", rows_text(columns, 0, dead.rows(), ' ')}},
          fmt::format(
              "The dead points alone give ln Z = {:.3f} ± {:.3f}; the run reports {:.4f} ± {:.4f}.",
              log_z.value, log_z.error, run.log_z.value, run.log_z.error)};
}

}  // namespace

ExportFormat anesthetic_format() {
  return {"anesthetic", anesthetic_patterns, "run", anesthetic_obstacle, to_anesthetic};
}

}  // namespace tercet
