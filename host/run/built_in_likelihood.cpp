#include "host/run/built_in_likelihood.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cuda/built_in_model.hpp"
#include "host/cpu/built_in.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/run/gpu_check.hpp"
#include "host/run/run.hpp"
#include "host/samplers/grid/quadrature.hpp"

namespace tercet {
namespace {

double chi_squared_at(const Setup& setup, std::span<const double> free_values) {
  std::vector<double> values;
  auto next = free_values.begin();
  for (const Parameter& parameter : setup.parameters) {
    values.push_back(parameter.prior.is_free() ? *next++ : parameter.prior.center);
    if (parameter.prior.is_free() && parameter.part == Part::scatter) values.back() = 0;
  }
  const double log_like = std::visit(
      [&](auto model) {
        model.table = setup.prepared.table.data();
        return model.log_like(values.data());
      },
      setup.prepared.model);
  return -2 * (log_like - setup.prepared.log_norm);
}

void judge_fit(const Setup& setup, Run& run) {
  int fitted = 0;
  bool has_scatter = false;
  for (const Parameter& parameter : setup.target.parameters) {
    has_scatter |= parameter.part == Part::scatter;
    fitted += parameter.part == Part::scatter ? 0 : 1;
  }
  run.chi_squared = std::max(0.0, chi_squared_at(setup, run.result.best_fit));
  run.degrees_of_freedom = static_cast<int>(setup.rows) - fitted;
  const double dof = run.degrees_of_freedom;
  if (dof < 1 || !run.result.findings.empty()) return;
  // Wilson and Hilferty: the cube root of chi-squared per degree of freedom is close to normal.
  const double z =
      (std::cbrt(run.chi_squared / dof) - 1 + 2 / (9 * dof)) / std::sqrt(2 / (9 * dof));
  if (z > 4) {
    run.result.notes.push_back(fmt::format(
        "The model fits poorly: the data scatter {:.3g} times more than their errors allow{}. The "
        "verdict "
        "judges only the sampling.",
        std::sqrt(run.chi_squared / dof), has_scatter ? ", which the jitter takes up" : ""));
  } else if (z < -4) {
    run.result.notes.emplace_back(
        "The data scatter less than their errors say, so the errors may be too large.");
  }
}

std::optional<Estimate> log_evidence(const Setup& setup, const Settings& limits, ThreadPool& pool) {
  const auto backend = make_backend(setup, DeviceChoice::cpu, pool);
  const Settings settings = {.sampler = Sampler::nested,
                             .seed = limits.seed,
                             .max_seconds = limits.max_seconds,
                             .max_calls = limits.max_calls};
  RunContext context(setup.target, settings, *backend, pool);
  try {
    const Mesh mesh = build_mesh(context);
    const double error = mesh.relative_error + evaluate_nodes(context, mesh).total_cut;
    if (error < 1e-3) return Estimate{mesh.log_z, error};
  } catch (const GridRefusal&) {
    // Nested sampling serves as well.
  }
  const Result result = sample(context);
  if (!result.findings.empty()) return std::nullopt;
  return Estimate{result.log_z, result.log_z_err};
}

void describe_signal(const Setup& setup, ThreadPool& pool, Run& run) {
  const Result& result = run.result;
  if (const int f = setup.target.scanned(); f >= 0) {
    const Mode& mode = result.modes.front();
    if (std::ranges::count(result.unconstrained, setup.target.parameters[f].name) == 0) {
      run.period = {1 / mode.center[f], mode.sd[f] / std::pow(mode.center[f], 2)};
    }
  }
  if (std::isnan(result.log_z)) return;
  const std::optional<Setup> quiet = without_signal(setup);
  if (const auto null = quiet ? log_evidence(*quiet, run.settings, pool) : std::nullopt) {
    run.log_odds_of_signal = {result.log_z - null->value,
                              std::hypot(result.log_z_err, null->error)};
  }
}

class BuiltInLikelihood final : public Likelihood {
 public:
  std::unique_ptr<Backend> cpu_backend(const Setup& setup, ThreadPool& pool) const override {
    return make_cpu_backend(make_batch_function(setup.prepared, setup.priors(), Arithmetic::simd),
                            pool);
  }

  std::unique_ptr<Backend> gpu_backend(const Setup& setup,
                                       std::shared_ptr<Gpu> gpu) const override {
    const auto make = [&](bool may_fuse) {
      return make_gpu_backend(gpu, setup.prepared, setup.priors(), setup.target.operations,
                              may_fuse);
    };
    if (!has_fused_models(*gpu) || wants_separate_kernels()) return make(false);
    // The usual check then meets only fused kernels, though long jobs may take separate ones.
    ThreadPool alone(1);
    require_agreement(setup.target, *make(false), *cpu_backend(setup, alone));
    if (!gpu->is_trusted) require_true_fused_kernels(gpu);
    return make(true);
  }

  void describe(const Setup& setup, ThreadPool& pool, Run& run) const override {
    judge_fit(setup, run);
    if (run.result.findings.empty()) describe_signal(setup, pool, run);
  }
};

}  // namespace

std::shared_ptr<const Likelihood> built_in_likelihood() {
  return std::make_shared<BuiltInLikelihood>();
}

}  // namespace tercet
