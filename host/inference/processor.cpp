#include "host/inference/processor.hpp"

#include <fmt/core.h>

#include <atomic>

#include "cuda/simulated/simulated_gpu.hpp"
#include "host/base/input_error.hpp"
#include "host/inference/device_choice.hpp"
#include "host/inference/gpu_check.hpp"
#include "host/models/agreement.hpp"
#include "host/models/model.hpp"

namespace tercet {
namespace {

// After that, the work that keeps the card busy may be this process's own.
std::atomic<bool> has_opened_card = false;

bool wants_gpu(const Setup& setup, const Settings& settings, int threads, const GpuSource& gpus) {
  if (!setup.model->may_gain_from_gpu(setup)) return false;
  const Workload work(setup.target, settings, setup.model->is_compiled());
  if (!work.may_repay_a_gpu(threads)) return false;
  const std::optional<Card> card = gpus.find();
  return card && work.is_sooner_on(*card, threads);
}

Processor checked_gpu(const Setup& setup, std::shared_ptr<Gpu> gpu, std::unique_ptr<Backend>& cpu) {
  // A search of a few hundred points at a time then takes a GPU longer to launch than a CPU to do.
  constexpr double most_cheap_operations = 2e4;
  auto backend = setup.model->gpu_backend(setup, gpu);
  if (!gpu->is_trusted) require_true_kernels(gpu);
  if (!gpu->is_trusted && setup.model->uses_fused_kernels(*gpu)) require_true_fused_kernels(gpu);
  gpu->is_trusted = true;
  if (!setup.model->wants_device_check()) return {std::move(gpu), std::move(backend)};
  require_agreement(setup.target, *backend, *cpu);
  return {std::move(gpu), std::move(backend),
          setup.target.operations < most_cheap_operations ? std::move(cpu) : nullptr};
}

std::string note_on(const DeviceError& error) {
  return fmt::format("The run used the CPU, because {}.", error.what());
}

}  // namespace

std::optional<Card> find_idle_card() {
  if (!find_cards().has_driver) return std::nullopt;
  const Card card = own_card();
  if (!has_opened_card && is_busy(card)) throw DeviceError("the GPU is busy with other work");
  return card;
}

std::shared_ptr<Gpu> open_gpu(DeviceChoice device) {
  if (device == DeviceChoice::simulated) return simulated_gpu();
  has_opened_card = true;
  return open_card();
}

Processor choose_processor(const Setup& setup, const Settings& settings, DeviceChoice device,
                           ThreadPool& pool, const GpuSource& gpus) {
  Processor cpu = {nullptr, setup.model->cpu_backend(setup, pool)};
  const bool is_automatic = device == DeviceChoice::automatic;
  try {
    if (is_automatic ? wants_gpu(setup, settings, pool.size(), gpus) : device != DeviceChoice::cpu)
      return checked_gpu(setup, gpus.open(is_automatic ? DeviceChoice::cuda : device), cpu.backend);
  } catch (const DeviceError& error) {
    if (!is_automatic) {
      throw InputError(
          fmt::format("--device {}: {}. Use --device cpu.", name_of(device), error.what()));
    }
    cpu.note = note_on(error);
  }
  return cpu;
}

Processor fall_back_to_cpu(const Setup& setup, ThreadPool& pool, const DeviceError& error) {
  return {nullptr, setup.model->cpu_backend(setup, pool), nullptr, note_on(error)};
}

}  // namespace tercet
