// Chooses the processor and builds its backend.
#pragma once

#include <memory>

#include "host/backend.hpp"
#include "host/cpu/thread_pool.hpp"
#include "host/run/setup.hpp"
#include "host/samplers/settings.hpp"

namespace tercet {

enum class DeviceChoice { automatic, cpu, cuda, simulated };
inline constexpr std::array<std::string_view, 4> device_names = {"auto", "cpu", "cuda",
                                                                 "simulated"};

// `automatic` becomes cuda only for a job that is large enough to pay for starting it.
DeviceChoice choose_device(DeviceChoice device, const Settings& settings);

// For cuda, throws InputError if there is no GPU, and checks the GPU against the CPU first.
std::unique_ptr<Backend> make_backend(const Setup& setup, DeviceChoice device, ThreadPool& pool);

// Evaluates a few hundred points in every space on both, and throws if they differ.
void require_agreement(const Target& target, Backend& tested, Backend& trusted);

}  // namespace tercet
