// Chooses the processor and builds its backend.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "cuda/gpu.hpp"
#include "host/base/backend.hpp"
#include "host/base/settings.hpp"
#include "host/base/thread_pool.hpp"
#include "host/models/setup.hpp"

namespace tercet {

enum class DeviceChoice { automatic, cpu, cuda, simulated };
inline constexpr std::array<std::string_view, 4> device_names = {"auto", "cpu", "cuda",
                                                                 "simulated"};

inline std::string_view name_of(DeviceChoice device) {
  return device_names[static_cast<int>(device)];
}

// Nothing on a machine with no GPU. Throws DeviceError if there is one, but it is busy or its
// driver does not suit.
std::optional<Card> find_idle_card();

// Opens the card or the simulated device. Throws DeviceError.
std::shared_ptr<Gpu> open_gpu(DeviceChoice device);

// Where a run gets its GPU.
struct GpuSource {
  std::function<std::optional<Card>()> find = find_idle_card;
  std::function<std::shared_ptr<Gpu>(DeviceChoice)> open = open_gpu;
};

struct Processor {
  std::shared_ptr<Gpu> gpu;  // Null for the CPU.
  std::unique_ptr<Backend> backend;
  std::unique_ptr<Backend> host_backend = {};  // See RunControl.
  std::string note = {};                       // Why `auto` did not get the GPU that it wanted.
};

// A GPU is first compared with the CPU. If it cannot be used, `automatic` takes the CPU, and a
// named device throws InputError.
Processor choose_processor(const Setup& setup, const Settings& settings, DeviceChoice device,
                           ThreadPool& pool, const GpuSource& gpus = {});

// For a run whose GPU has failed.
Processor fall_back_to_cpu(const Setup& setup, ThreadPool& pool, const DeviceError& error);

inline std::unique_ptr<Backend> make_backend(const Setup& setup, DeviceChoice device,
                                             ThreadPool& pool) {
  return choose_processor(setup, {}, device, pool).backend;
}

}  // namespace tercet
