#include "bench/calibration/studies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/calibration/truth.hpp"
#include "host/app/measure/comparison.hpp"
#include "host/app/run/set_up.hpp"
#include "host/app/run/wording.hpp"
#include "host/inference/sample.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

// Ends the odd run that crawls, and does so alike on every machine.
constexpr u64 most_calls = 8'000'000;

Result run_once(const Setup& setup, const Contestant& contestant, u64 seed, Backend& backend,
                ThreadPool& pool) {
  Target target = setup.target;
  if (contestant.black_box) {
    target.smooth = false;
    for (Parameter& parameter : target.parameters) parameter.scan_step = 0;
  }
  const Settings settings = {.sampler = contestant.sampler, .seed = seed, .max_calls = most_calls};
  RunContext context(target, settings, backend, pool);
  return sample(context);
}

}  // namespace

Calibration calibrate(const std::string& model, const Contestant& contestant, Seeds seeds,
                      ThreadPool& pool) {
  const Setup setup = set_up({model});
  const auto backend = make_backend(setup, DeviceChoice::cpu, pool);
  const Result exact = run_once(setup, {"", Sampler::grid}, 0, *backend, pool);

  Calibration all;
  double bias = 0;
  double quoted = 0;
  std::vector<double> weight_squares(exact.modes.size());
  const Stopwatch clock;
  for (int k = 0; k < seeds.count; ++k) {
    const Result run = run_once(setup, contestant, seeds.first + k, *backend, pool);
    all.ok_runs += run.findings.empty() ? 1 : 0;
    bias += (run.log_z - exact.log_z) / seeds.count;
    all.log_z_rms += std::pow(run.log_z - exact.log_z, 2) / seeds.count;
    quoted += std::pow(run.log_z_err, 2) / seeds.count;
    const std::vector<double> weights = weights_in_modes(run.draws, exact.modes);
    for (std::size_t m = 0; m < weights.size(); ++m) {
      weight_squares[m] += std::pow(weights[m] - exact.modes[m].weight, 2) / seeds.count;
    }
    for (std::size_t i = 0; i < run.marginals.size(); ++i) {
      const double z = (run.marginals[i].mean - exact.marginals[i].mean) / run.marginals[i].mcse;
      all.mean_z_rms += z * z / (seeds.count * run.marginals.size());
    }
  }
  all.seconds = clock.seconds() / seeds.count;
  all.scatter_over_quoted = std::sqrt(std::max(all.log_z_rms - bias * bias, 0.0) * seeds.count /
                                      (seeds.count - 1) / quoted);
  all.log_z_rms = std::sqrt(all.log_z_rms);
  all.worst_weight_rms =
      exact.modes.size() > 1 ? std::sqrt(std::ranges::max(weight_squares)) : not_applicable;
  all.mean_z_rms = std::sqrt(all.mean_z_rms);
  return all;
}

std::vector<Verdicts> tally_verdicts(const std::function<Setup(u64)>& simulate,
                                     const std::vector<Contestant>& contestants, Seeds seeds,
                                     ThreadPool& pool) {
  std::vector<Verdicts> tallies(contestants.size());
  for (u64 seed = seeds.first; seed < seeds.first + seeds.count; ++seed) {
    const Setup setup = simulate(seed);
    const auto backend = make_backend(setup, DeviceChoice::cpu, pool);
    const Truth truth(setup, *backend, pool);
    for (std::size_t c = 0; c < contestants.size(); ++c) {
      const Stopwatch clock;
      const Result run = run_once(setup, contestants[c], seed, *backend, pool);
      Verdicts& tally = tallies[c];
      tally.seconds += clock.seconds() / seeds.count;
      if (!run.findings.empty()) {
        tally.alarms.push_back(
            fmt::format("set {}: {}", seed, wording_of(run.findings.front()).reason));
        continue;
      }
      ++tally.ok;
      const std::string fault = truth.fault_in(run);
      if (!fault.empty()) tally.ok_but_wrong.push_back(fmt::format("set {}: {}", seed, fault));
    }
  }
  return tallies;
}

}  // namespace tercet
