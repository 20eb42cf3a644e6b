#include "bench/calibration/truth.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/rejection.hpp"

namespace tercet {
namespace {

constexpr i64 exact_draws = 300'000;
constexpr double most_errors = 5;

double errors_apart(double one, double one_error, double other, double other_error) {
  return std::abs(one - other) / std::max(std::hypot(one_error, other_error), 1e-12);
}

}  // namespace

Truth::Truth(const Setup& setup, Backend& backend, ThreadPool& pool) {
  const Settings settings = {.seed = ~u64{0}};
  RunContext context(setup.target, settings, backend, pool);
  const Mesh mesh = build_mesh(context);
  auto [draws, share] = draw_by_rejection(context, mesh, exact_draws);
  draws_ = std::move(draws);
  log_z_ = mesh.log_z + std::log(share);
  log_z_err_ = std::sqrt((1 - share) / exact_draws);
}

std::string Truth::fault_in(const Result& run) const {
  const double apart = errors_apart(run.log_z, run.log_z_err, log_z_, log_z_err_);
  if (apart > most_errors) return fmt::format("ln Z is {:.1f} errors off", apart);
  const std::string missing = missing_mode(run);
  return missing.empty() ? wrong_mode(run) : missing;
}

std::string Truth::missing_mode(const Result& run) const {
  const PointCloud exact = draws_.cloud();
  const ModePartition partition(exact);
  const PointCloud draws = run.draws.cloud();
  const std::vector<double> found =
      shares_by_label(draws, partition.label(draws), partition.size());
  const std::vector<double> weights =
      shares_by_label(exact, partition.label(exact), partition.size());
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (weights[k] > notable_mode_weight && found[k] < 0.1 * weights[k]) {
      return fmt::format("a mode of weight {:.3f} is missing", weights[k]);
    }
  }
  return {};
}

// The exact draws are divided as the run divided its own.
std::string Truth::wrong_mode(const Result& run) const {
  const PointCloud cloud = draws_.cloud();
  const std::vector<Mode> exact =
      summarize_modes(cloud, ModePartition(run.draws.cloud()).label(cloud), 0);
  for (const Mode& mode : run.modes) {
    const auto truth = std::ranges::find(exact, mode.label, &Mode::label);
    if (truth == exact.end()) {
      if (mode.weight > notable_mode_weight) return "a mode is spurious";
      continue;
    }
    if (std::max(mode.weight, truth->weight) < notable_mode_weight) continue;
    double apart = errors_apart(mode.weight, mode.weight_err, truth->weight, truth->weight_err);
    if (apart > most_errors)
      return fmt::format("a weight of {:.3f} is {:.1f} errors off", truth->weight, apart);
    for (std::size_t i = 0; i < mode.center.size(); ++i) {
      apart =
          errors_apart(mode.center[i], mode.center_err[i], truth->center[i], truth->center_err[i]);
      if (apart > most_errors) {
        return fmt::format("mean {} of a mode of weight {:.3f} is {:.1f} errors off", i,
                           truth->weight, apart);
      }
    }
  }
  return {};
}

}  // namespace tercet
