#include "host/app/figures/exact.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/app/run/set_up.hpp"
#include "host/base/refuse.hpp"
#include "host/inference/processor.hpp"
#include "host/io/results/fitted_data.hpp"
#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/grid/run.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

constexpr double most_row_visits = 3e8;  // About a second of a period search.

void require_roles(const Problem& problem, const Data& data) {
  for (const Role& role : problem.roles) {
    const bool is_optional =
        !role.required || (&role == &problem.roles[2] && !data.covariance.empty());
    if (is_optional || data.columns.contains(role.name)) continue;
    refuse("{} has no column {}.", fitted_data_file_name, role.name);
  }
}

}  // namespace

std::optional<Setup> set_up_again(const RunRecord& run) {
  const std::span<const Problem> problems = built_in_problems();
  const auto problem = std::ranges::find(problems, run.model, &Problem::name);
  if (problem == problems.end()) return std::nullopt;
  ModelRequest request = {.model = problem->name};
  for (const auto& [name, prior] : run.priors)
    request.priors.push_back(fmt::format("{}={}", name, prior));
  if (problem->recall_options != nullptr) problem->recall_options(run, request);
  std::optional<Data> data = read_fitted_data(run.folder);
  if (data) require_roles(*problem, *data);
  if (!data && !run.data.file.empty()) refuse("the folder has no {}.", fitted_data_file_name);
  Setup setup = data ? set_up(request, std::move(*data)) : set_up(request);
  if (setup.data_hash != run.data.hash || setup.target.names() != run.names)
    throw InputError("the data or the priors have changed since the run.");
  return setup;
}

bool is_costly_grid(const RunRecord& run, const Setup& setup) {
  return run.sampler == name_of(Sampler::grid) && run.verdict.is_ok() &&
         setup.target.scanned() >= 0 &&
         static_cast<double>(run.likelihood_calls) * static_cast<double>(setup.rows) >
             most_row_visits;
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
