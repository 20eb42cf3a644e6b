#include "host/run/device.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cuda/simulated/simulated_gpu.hpp"
#include "host/run/likelihood.hpp"
#include "host/samplers/evaluations.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

// About a second of NUTS on two cores, which is the order of CUDA's start-up.
constexpr double least_gpu_ess = 2e6;
constexpr int oldest_gpu = 75;  // sm_75

// The two round differently, and a gradient is a sum of large terms that cancel, so differences
// are measured against a typical size as well.
bool agree(std::span<const double> tested, std::span<const double> trusted, int row_size) {
  for (int column = 0; column < row_size; ++column) {
    double typical = 1;
    for (std::size_t k = column; k < trusted.size(); k += row_size) {
      if (std::isfinite(trusted[k])) typical += std::abs(trusted[k]) * row_size / trusted.size();
    }
    for (std::size_t k = column; k < trusted.size(); k += row_size) {
      if (tested[k] != trusted[k] && !(std::abs(tested[k] - trusted[k]) < 1e-7 * typical))
        return false;
    }
  }
  return true;
}

Evaluations probe(const Target& target, Space space, Backend& backend) {
  Evaluations at(target, space, 256);
  for (int k = 0; k < at.count; ++k) at.draw_from_prior(target, k, Random(0, Purpose::start, k, 0));
  at.run_on(backend);
  return at;
}

}  // namespace

DeviceChoice choose_device(DeviceChoice device, const Settings& settings) {
  if (device != DeviceChoice::automatic) return device;
  const bool large = settings.ess_target() >= least_gpu_ess && !settings.classic;
  if (!large) return DeviceChoice::cpu;
  const std::vector<Card> gpus = find_cards().cards;
  return !gpus.empty() && 10 * gpus[0].major + gpus[0].minor >= oldest_gpu ? DeviceChoice::cuda
                                                                           : DeviceChoice::cpu;
}

std::unique_ptr<Backend> make_backend(const Setup& setup, DeviceChoice device, ThreadPool& pool) {
  auto cpu = setup.likelihood->cpu_backend(setup, pool);
  if (device != DeviceChoice::cuda && device != DeviceChoice::simulated) return cpu;
  if (device == DeviceChoice::cuda && find_cards().cards.empty())
    throw InputError(fmt::format("--device cuda: {}. Use --device cpu.", find_cards().why_none));
  auto gpu = setup.likelihood->gpu_backend(
      setup, device == DeviceChoice::cuda ? open_card() : simulated_gpu());
  if (setup.likelihood->wants_device_check()) require_agreement(setup.target, *gpu, *cpu);
  return gpu;
}

void require_agreement(const Target& target, Backend& tested, Backend& trusted) {
  for (const Space space : {Space::unit, Space::natural, Space::unconstrained, Space::collapsed}) {
    const Evaluations one = probe(target, space, tested);
    const Evaluations other = probe(target, space, trusted);
    // Where the amplitudes are degenerate, their conditional mean is mostly rounding.
    const int extras = space == Space::collapsed ? 0 : other.extra_count;
    if (!agree(one.log_like, other.log_like, 1) || !agree(one.log_prior, other.log_prior, 1) ||
        !agree(one.extras, other.extras, extras)) {
      throw std::runtime_error(
          fmt::format("the {} and {} backends disagree about the likelihood. Use --device cpu, and "
                      "report this.",
                      tested.name(), trusted.name()));
    }
  }
}

}  // namespace tercet
