#include "host/app/figures/exact.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/app/run/set_up.hpp"
#include "host/inference/sample.hpp"
#include "host/io/results/fitted_data.hpp"
#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/grid/run.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

constexpr double most_row_visits = 3e8;  // About a second of a period search.

// Runs from before the folder held a copy of the data name their files.
Setup set_up_from_files(const StoredRun& run, ModelRequest request) {
  request.data_file = run.text("/data/file");
  request.columns = run.text("/data/columns");
  request.where = run.texts("/data/where");
  request.covariance_file = run.text("/data/covariance");
  request.systematics_file = run.text("/data/systematics");
  for (const std::string& file :
       {request.data_file, request.covariance_file, request.systematics_file}) {
    if (std::error_code error; file.empty() || std::filesystem::is_regular_file(file, error))
      continue;
    throw InputError(
        fmt::format("the folder has no {}, and {} is not here.", fitted_data_file_name, file));
  }
  return set_up(request);
}

void require_roles(const Problem& problem, const Data& data) {
  for (const Role& role : problem.roles) {
    const bool is_optional =
        !role.required || (&role == &problem.roles[2] && !data.covariance.empty());
    if (is_optional || data.columns.contains(role.name)) continue;
    throw InputError(fmt::format("{} has no column {}.", fitted_data_file_name, role.name));
  }
}

}  // namespace

std::optional<Setup> set_up_again(const StoredRun& run) {
  const std::span<const Problem> problems = built_in_problems();
  const auto problem = std::ranges::find(problems, run.saved.model, &Problem::name);
  if (problem == problems.end()) return std::nullopt;
  ModelRequest request = {.model = problem->name, .priors = run.prior_options()};
  while (problem->takes_harmonics && run.prior(fmt::format("a{}", request.harmonics + 1)))
    ++request.harmonics;
  std::optional<Data> data = read_fitted_data(run.folder);
  if (data) require_roles(*problem, *data);
  Setup setup = data ? set_up(request, std::move(*data)) : set_up_from_files(run, request);
  if (setup.data_hash != run.saved.data_hash || setup.target.names() != run.saved.names)
    throw InputError("the data or the priors have changed since the run.");
  return setup;
}

bool is_costly_grid(const StoredRun& run, const Setup& setup) {
  return run.sampler() == name_of(Sampler::grid) && run.saved.reliable &&
         setup.target.scanned() >= 0 &&
         run.number("/likelihood_calls") * static_cast<double>(setup.rows) > most_row_visits;
}

Result exact_posterior(const Setup& setup, ThreadPool& pool, const Progress& progress) {
  // Not a seed that a run is likely to have, or a grid's draws would be compared with themselves.
  const Settings settings = {
      .sampler = Sampler::grid,
      .seed = ~u64{0},
      .ess = std::min(4e5, most_row_visits / static_cast<double>(setup.rows)),
      .max_seconds = 60};
  const auto backend = make_backend(setup, DeviceChoice::cpu, pool);
  RunContext context(setup.target, settings, *backend, pool, progress);
  Result exact = run_grid(context);
  exact.draws = std::move(exact.draws).moved_to(host_device());
  if (!exact.findings.empty()) throw GridRefusal("it was not complete within a minute");
  return exact;
}

std::optional<std::size_t> matching_mode(const Mode& mode, const std::vector<Mode>& modes) {
  std::optional<std::size_t> match;
  double least = 2;  // In the sum of their sds, along the axis on which they differ most.
  for (std::size_t k = 0; k < modes.size(); ++k) {
    double distance = 0;
    for (std::size_t i = 0; i < mode.center.size(); ++i) {
      distance = std::fmax(
          distance, std::abs(mode.center[i] - modes[k].center[i]) / (mode.sd[i] + modes[k].sd[i]));
    }
    if (distance >= least) continue;
    least = distance;
    match = k;
  }
  return match;
}

}  // namespace tercet
