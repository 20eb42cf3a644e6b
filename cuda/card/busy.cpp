// Asks NVML, which comes with the driver, how hard a card is working.
#include <dlfcn.h>

#include <array>

#include "cuda/card.hpp"
#include "cuda/card/driver.hpp"

namespace tercet {
namespace {

// As nvml.h has it, which not every toolkit includes. In percent of the last moment.
struct Utilization {
  unsigned gpu;
  unsigned memory;
};

// Each returns 0 on success.
template <class... Arguments>
bool call_nvml(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  return function != nullptr &&
         reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) == 0;
}

}  // namespace

bool is_busy(const Card& card) {
  constexpr unsigned most_idle_percent = 50;
  std::array<char, 32> bus = {};
  card::check(cudaDeviceGetPCIBusId(bus.data(), static_cast<int>(bus.size()), card.index),
              "listing devices");
  if (!call_nvml("nvmlInit_v2")) return false;
  void* device = nullptr;
  Utilization use = {};
  const bool is_known = call_nvml("nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &device) &&
                        call_nvml("nvmlDeviceGetUtilizationRates", device, &use);
  call_nvml("nvmlShutdown");
  return is_known && use.gpu > most_idle_percent;
}

}  // namespace tercet
