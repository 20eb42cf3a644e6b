// What a user may choose about a run. Whatever is left unset, the sampler chooses.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/portable.hpp"

namespace tercet {

// By its name in host/samplers/registry.cpp. The constants are for convenience.
struct Sampler {
  std::string_view name;

  bool operator==(const Sampler&) const = default;
  static const Sampler automatic, nuts, hmc, ensemble, nested, smc, grid, direct, gibbs;
};
inline constexpr Sampler Sampler::automatic{"auto"}, Sampler::nuts{"nuts"}, Sampler::hmc{"hmc"},
    Sampler::ensemble{"ensemble"}, Sampler::nested{"nested"}, Sampler::smc{"smc"},
    Sampler::grid{"grid"}, Sampler::direct{"direct"}, Sampler::gibbs{"gibbs"};

inline std::string_view name_of(Sampler sampler) { return sampler.name; }

inline bool is_hamiltonian(std::string_view sampler) {
  return sampler == name_of(Sampler::nuts) || sampler == name_of(Sampler::hmc);
}

enum class MetricKind { diagonal, dense, low_rank, curved };
inline constexpr std::array<std::string_view, 4> metric_names = {"diagonal", "dense", "low-rank",
                                                                 "curved"};

inline constexpr double default_ess = 20000;
inline constexpr double frugal_ess = 4000;
inline constexpr double default_max_seconds = 600;
// The limit on draws times parameters, which is 2 GiB.
inline constexpr i64 max_stored_values = i64{1} << 28;

// A mode of an earlier run, in which NUTS is to start and stay.
struct StartingMode {
  std::vector<double> center;
  std::vector<double> sd;
};

struct Settings {
  Sampler sampler = Sampler::automatic;
  bool classic = false;
  u64 seed = 1;
  std::optional<double> ess = {};
  std::optional<double> log_z_err = {};
  double max_seconds = default_max_seconds;
  std::optional<u64> max_calls = {};

  // NUTS, HMC, Gibbs and the ensemble sampler, whose chains are independent ensembles.
  std::optional<int> chains = {};
  std::optional<int> warmup = {};
  std::optional<int> draws = {};  // Of each chain or walker, in place of an ESS target.

  std::optional<MetricKind> metric = {};
  std::optional<double> target_accept = {};
  std::optional<int> max_depth = {};
  std::optional<StartingMode> start = {};

  std::vector<std::string> init = {};  // Each NAME=VALUE, or several with commas between.

  std::optional<int> walkers = {};
  std::optional<bool> tempering = {};

  std::optional<int> live_points = {};
  std::optional<int> walk_steps = {};
  std::optional<double> dlogz = {};

  std::optional<bool> frugal = {};  // Spend time to save likelihood calls.
  // One of many data sets: no effort goes into the last digits, or into modes too light to matter.
  bool is_survey = false;

  std::map<std::string, double> others = {};  // Samplers' options that have no field above.

  double ess_target() const {
    return ess.value_or(frugal.value_or(false) ? frugal_ess : default_ess);
  }
};

}  // namespace tercet
