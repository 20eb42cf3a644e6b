// Prints the calibration tables, in Markdown. Usage: calibrate [REPEATS [FIRST_SEED [TABLE]]]
#include <fmt/core.h>

#include <cmath>
#include <cstdio>

#include "bench/calibration/simulate.hpp"
#include "bench/calibration/studies.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

std::string figure(double value, int places) {
  return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, places);
}

void print_reference_table(Seeds seeds, ThreadPool& pool) {
  const std::vector<Contestant> contestants = {{"auto", Sampler::automatic},
                                               {"nested", Sampler::nested},
                                               {"auto, black box", Sampler::automatic, true},
                                               {"ensemble", Sampler::ensemble},
                                               {"nuts", Sampler::nuts}};
  fmt::print(
      "| Problem | Sampler | ln Z RMS error | Scatter / quoted | Mode weight RMS error | Mean "
      "error / MCSE | ok | Seconds |\n"
      "|---|---|---|---|---|---|---|---|\n");
  for (const std::string& model : models_or_all({})) {
    for (const Contestant& contestant : contestants) {
      const Calibration c = calibrate(model, contestant, seeds, pool);
      fmt::print("| `{}` | {} | {} | {} | {} | {} | {} | {:.3f} |\n", model, contestant.name,
                 figure(c.log_z_rms, 5), figure(c.scatter_over_quoted, 2),
                 figure(c.worst_weight_rms, 4), figure(c.mean_z_rms, 2), c.ok_runs, c.seconds);
      std::fflush(stdout);
    }
  }
}

void print_verdict_table(std::string_view title, const std::function<Setup(u64)>& simulate,
                         Seeds seeds, ThreadPool& pool) {
  const std::vector<Contestant> contestants = {{"auto", Sampler::automatic},
                                               {"nested", Sampler::nested},
                                               {"ensemble", Sampler::ensemble},
                                               {"nuts", Sampler::nuts}};
  const std::vector<Verdicts> tallies = tally_verdicts(simulate, contestants, seeds, pool);
  fmt::print("\n| {} | ok | unreliable | ok but wrong | Seconds |\n|---|---|---|---|---|\n", title);
  for (std::size_t c = 0; c < contestants.size(); ++c) {
    const Verdicts& tally = tallies[c];
    fmt::print("| {} | {} | {} | {} | {:.3f} |\n", contestants[c].name, tally.ok,
               tally.alarms.size(), tally.ok_but_wrong.size(), tally.seconds);
  }
  fmt::print("\n");
  for (std::size_t c = 0; c < contestants.size(); ++c) {
    const Verdicts& tally = tallies[c];
    for (const std::string& fault : tally.ok_but_wrong)
      fmt::print("- {} is wrong on {}\n", contestants[c].name, fault);
    for (std::size_t k = 0; k < std::min<std::size_t>(tally.alarms.size(), 5); ++k) {
      fmt::print("- {} is unreliable on {}\n", contestants[c].name, tally.alarms[k]);
    }
  }
  std::fflush(stdout);
}

}  // namespace
}  // namespace tercet

int main(int argc, char** argv) {
  using namespace tercet;
  try {
    const Seeds seeds = {argc > 2 ? std::stoull(argv[2]) : 1, argc > 1 ? std::stoi(argv[1]) : 200};
    const auto wanted = [&](std::string_view table) { return argc < 4 || argv[3] == table; };
    ThreadPool pool(available_threads());
    fmt::print("{} repeats, from seed {}\n\n", seeds.count, seeds.first);
    if (wanted("reference")) print_reference_table(seeds, pool);
    if (wanted("sinusoids"))
      print_verdict_table("Simulated sinusoids", simulate_sinusoid, seeds, pool);
    if (wanted("supernovae"))
      print_verdict_table("Simulated supernovae", simulate_supernovae, seeds, pool);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "calibrate: %s\n", error.what());
    return 1;
  }
}
