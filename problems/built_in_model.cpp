#include "problems/built_in_model.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "cuda/built_in_model.hpp"
#include "host/cpu/built_in.hpp"
#include "host/cpu/cpu_backend.hpp"
#include "host/inference/gpu_check.hpp"
#include "problems/sinusoid/review.hpp"
#include "host/inference/run.hpp"
#include "host/samplers/grid/quadrature.hpp"
#include "host/stats/prior_review.hpp"
#include "problems/sinusoid/other_peaks.hpp"

namespace tercet {
namespace {

double chi_squared_at(const Setup& setup, std::span<const double> free_values, double offset = 0) {
  std::vector<double> values;
  auto next = free_values.begin();
  for (const Parameter& parameter : setup.parameters) {
    values.push_back(parameter.prior.is_free() ? *next++ : parameter.prior.center);
    if (parameter.prior.is_free() && parameter.part == Part::scatter) values.back() = 0;
    if (parameter.name == "M") values.back() += offset;
  }
  const double log_like = std::visit(
      [&](auto model) {
        model.table = setup.prepared.table.data();
        return model.log_like(values.data());
      },
      setup.prepared.model);
  return -2 * (log_like - setup.prepared.log_norm);
}

bool has_errors(const Data& data) {
  return !data.columns.contains("y") || data.columns.contains("y_err");
}

// Returns whether it is poor.
bool judge_fit(const Setup& setup, Run& run) {
  if (!has_errors(setup.data)) {
    run.result.notes.emplace_back("The table has no errors, so the jitter is all the scatter.");
    return false;
  }
  int fitted = 0;
  bool has_scatter = false;
  for (const Parameter& parameter : setup.target.parameters) {
    has_scatter |= parameter.part == Part::scatter;
    fitted += parameter.part == Part::scatter ? 0 : 1;
  }
  run.chi_squared = std::max(0.0, chi_squared_at(setup, run.result.best_fit));
  run.degrees_of_freedom = static_cast<int>(setup.rows) - fitted;
  const double dof = run.degrees_of_freedom;
  if (dof < 1 || !run.result.findings.empty()) return false;
  const double z = chi_squared_sds(run.chi_squared, dof);
  if (z > 4) {
    run.result.notes.push_back(fmt::format(
        "The model fits poorly: the data scatter {:.3g} times more than their errors allow{}.",
        std::sqrt(run.chi_squared / dof), has_scatter ? ", which the jitter takes up" : ""));
  } else if (z < -4) {
    run.result.notes.emplace_back(
        "The data scatter less than their errors say, so the errors may be too large.");
  }
  return z > 4;
}

bool is_given(const Setup& setup, const std::string& name) {
  return std::ranges::any_of(setup.request.priors, [&](std::string text) {
    std::erase(text, ' ');
    return text.starts_with(name + '=');
  });
}

// Magnitudes taken for distance moduli are the usual cause: those lie some 19 below.
std::optional<std::string> advice_on_offset(const Setup& setup) {
  const Columns& columns = setup.data.columns;
  if (!columns.contains("mu") || is_given(setup, "M")) return std::nullopt;
  const std::vector<double>& z = columns.at("z");
  double offset = 0;
  for (std::size_t i = 0; i < z.size(); ++i) {
    // The luminosity distance in Mpc for H0 = 70, to 0.3 mag up to z = 2.
    const double distance = 4283 * z[i] * (1 + z[i] / (1 + 0.7 * z[i]));
    offset += (columns.at("mu")[i] - 25 - 5 * std::log10(distance)) / z.size();
  }
  if (std::abs(offset) < 3) return std::nullopt;
  const double middle = std::round(offset);
  return fmt::format(
      "The values lie {:.0f} mag from distance moduli, and M is 0. If they are apparent "
      "magnitudes, add --prior H0=70 --prior 'M=uniform({:.0f},{:.0f})'.",
      std::abs(middle), middle - 2, middle + 2);
}

// With H0 and M both fixed, a sample on another distance scale bends Om and w to make up for it.
void judge_distance_scale(const Setup& setup, Run& run) {
  constexpr int nodes = 40;
  constexpr double most_gain = 16;  // In chi-squared, so 4 sd.
  const std::vector<Parameter>& free = setup.target.parameters;
  if (setup.data.is_reference || setup.request.model != "wcdm" || free.size() != 2 ||
      is_given(setup, "H0") || is_given(setup, "M"))
    return;
  double least = run.chi_squared;
  double best_offset = 0;
  for (int row = 0; row < nodes; ++row) {
    for (int column = 0; column < nodes; ++column) {
      const std::array point = {quantile_of(free[0].prior, (row + 0.5) / nodes),
                                quantile_of(free[1].prior, (column + 0.5) / nodes)};
      // Chi-squared is a parabola in M.
      const double above = chi_squared_at(setup, point, 1);
      const double below = chi_squared_at(setup, point, -1);
      const double offset =
          (below - above) / (2 * (above + below - 2 * chi_squared_at(setup, point)));
      if (const double value = chi_squared_at(setup, point, offset); value < least) {
        least = value;
        best_offset = offset;
      }
    }
  }
  // Errors that are too small inflate the gain.
  if (run.chi_squared - least < most_gain * std::max(1.0, least / setup.rows)) return;
  run.result.findings.push_back(
      {fmt::format(
           "The model fixes H0 at 70 and M at 0, but the data lie {:.2g} mag from that scale.",
           std::abs(best_offset)),
       advice_on_offset(setup).value_or("Free the scale with --prior 'H0=uniform(55,85)'.")});
}

void judge_default_priors(const Setup& setup, Result& result) {
  if (setup.data.is_reference) return;
  for (int i = 0; i < setup.target.dim(); ++i) {
    const Parameter& parameter = setup.target.parameters[i];
    if (parameter.scaled_from_data || is_given(setup, parameter.name)) continue;
    if (std::optional<Finding> finding = judge_crushing(parameter, result.marginals[i])) {
      finding->advice = advice_on_offset(setup).value_or(finding->advice);
      result.findings.push_back(std::move(*finding));
    }
  }
}

void advise_harmonics(const Setup& setup, bool fits_poorly, Run& run) {
  const int harmonics = setup.data.harmonics;
  if (!run.period || setup.data.is_reference || harmonics == most_harmonics) return;
  if (lacks_harmonics(setup.data.columns, 1 / run.period->value, harmonics)) {
    run.result.notes.push_back(fmt::format(
        "The residuals repeat with the period, or with twice it, so the curve has more shape than "
        "the model. Try --harmonics {}, and compare ln Z.",
        harmonics + 1));
  } else if (fits_poorly && harmonics == 1) {
    run.result.notes.emplace_back(
        "For a curve with sharp features, try --harmonics 3. The residuals show no second "
        "harmonic, so a second signal or errors that are too small may be the cause.");
  }
}

// In what is left of the run's time.
std::optional<Estimate> log_evidence(const Setup& setup, RunContext& whole, const Result& so_far) {
  const auto backend = make_backend(setup, DeviceChoice::cpu, whole.pool);
  const Settings settings = {
      .sampler = Sampler::nested,
      .seed = whole.settings.seed,
      .max_seconds = whole.settings.max_seconds - so_far.sampling_seconds - so_far.check_seconds,
      .max_calls = whole.settings.max_calls};
  RunContext context(setup.target, settings, *backend, whole.pool, {}, {whole.backend.interrupt});
  try {
    const Mesh mesh = build_mesh(context);
    const double error = mesh.relative_error + evaluate_nodes(context, mesh).total_cut;
    if (error < 1e-3) return Estimate{mesh.log_z, error};
  } catch (const GridRefusal&) {
    // Nested sampling serves as well.
  }
  if (context.limit_reached()) return std::nullopt;
  const Result result = sample(context);
  if (!result.findings.empty()) return std::nullopt;
  return Estimate{result.log_z, result.log_z_err};
}

void describe_signal(const Setup& setup, RunContext& context, Run& run) {
  Result& result = run.result;
  if (const int f = setup.target.scanned(); f >= 0) {
    const Mode& mode = result.modes.front();
    if (std::ranges::count(result.unconstrained, setup.target.parameters[f].name) == 0) {
      run.period = {1 / mode.center[f], mode.sd[f] / std::pow(mode.center[f], 2)};
    }
  }
  if (std::isnan(result.log_z)) return;
  const std::optional<Setup> quiet = without_signal(setup);
  if (!quiet) return;
  if (const auto null = log_evidence(*quiet, context, result)) {
    run.log_odds_of_signal = {result.log_z - null->value,
                              std::hypot(result.log_z_err, null->error)};
  } else {
    result.notes.emplace_back(
        "There are no odds of a signal: the evidence for none failed, or met the run's limit.");
  }
}

class BuiltInLikelihood final : public Likelihood {
 public:
  explicit BuiltInLikelihood(std::optional<SinePeak> outside) : outside_(outside) {}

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

  // A run that is too short alone may pass once merged, so its priors are judged too.
  void review(const Setup& setup, RunContext& context, Run& run) const override {
    Result& result = run.result;
    const bool fits_poorly = judge_fit(setup, run);
    if (!result.findings.empty() && context.limit_reached()) return;
    if (!result.findings.empty()) review_scaled_edges(setup.target, result);
    if (outside_) judge_against_peak(setup, *outside_, result);
    judge_default_priors(setup, result);
    judge_distance_scale(setup, run);
    if (!result.findings.empty()) return;
    describe_signal(setup, context, run);
    advise_harmonics(setup, fits_poorly, run);
  }

 private:
  std::optional<SinePeak> outside_;
};

}  // namespace

std::shared_ptr<const Likelihood> built_in_likelihood(std::optional<SinePeak> outside) {
  return std::make_shared<BuiltInLikelihood>(outside);
}

}  // namespace tercet
