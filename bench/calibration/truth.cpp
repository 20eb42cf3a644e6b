#include "bench/calibration/truth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/rejection.hpp"
#include "host/stats/mode_map.hpp"

namespace tercet {
namespace {

constexpr i64 exact_draws = 300'000;
constexpr double most_errors = 5;

double errors_apart(double one, double one_error, double other, double other_error) {
  return std::abs(one - other) / std::max(std::hypot(one_error, other_error), 1e-12);
}

}  // namespace

Truth::Truth(const Setup& setup, Backend& backend, ThreadPool& pool) : target_(setup.target) {
  const Settings settings = {.seed = ~u64{0}};
  RunContext context(setup.target, settings, backend, pool);
  const Mesh mesh = build_mesh(context);
  auto [draws, share] = draw_by_rejection(context, mesh, exact_draws);
  draws_ = std::move(draws).moved_to(host_device());
  log_z_ = mesh.log_z + std::log(share);
  log_z_err_ = std::sqrt((1 - share) / exact_draws);
}

std::string Truth::fault_in(const Result& run) const {
  const double apart = errors_apart(run.log_z, run.log_z_err, log_z_, log_z_err_);
  if (apart > most_errors) return fmt::format("ln Z is {:.1f} errors off", apart);
  const std::string fault = wrong_weight(run);
  return fault.empty() ? wrong_center(run) : fault;
}

// Against the exact posterior's own modes, whatever borders the run drew.
std::string Truth::wrong_weight(const Result& run) const {
  const ModeMap map(target_, draws_.cloud());
  for (const Mode& exact : map.summarize(draws_.cloud())) {
    if (exact.weight < notable_mode_weight) continue;
    double weight = 0;
    double error = 0;
    for (const Mode& mode : run.modes) {
      PointCloud center;
      for (const double& value : mode.center) center.parameters.emplace_back(&value, 1);
      if (map.label(center).values.read(0) != exact.label) continue;
      weight += mode.weight;
      error = std::hypot(error, mode.weight_err);
    }
    if (weight == 0) return fmt::format("a mode of weight {:.3f} is missing", exact.weight);
    const double apart = errors_apart(weight, error, exact.weight, exact.weight_err);
    if (apart > most_errors)
      return fmt::format("a weight of {:.3f} is {:.1f} errors off", exact.weight, apart);
  }
  return {};
}

// Against the exact draws within the run's borders.
std::string Truth::wrong_center(const Result& run) const {
  const std::vector<Mode> exact = ModeMap(target_, run.draws.cloud()).summarize(draws_.cloud());
  for (const Mode& mode : run.modes) {
    if (mode.weight < notable_mode_weight) continue;
    const auto truth = std::ranges::find(exact, mode.label, &Mode::label);
    if (truth == exact.end()) return "a mode is spurious";
    for (std::size_t i = 0; i < mode.center.size(); ++i) {
      const double apart =
          errors_apart(mode.center[i], mode.center_err[i], truth->center[i], truth->center_err[i]);
      if (apart > most_errors)
        return fmt::format("mean {} of a mode of weight {:.3f} is {:.1f} errors off", i,
                           truth->weight, apart);
    }
  }
  return {};
}

}  // namespace tercet
