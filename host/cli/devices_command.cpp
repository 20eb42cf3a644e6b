#include <fmt/core.h>

#include "cuda/cuda_backend.hpp"
#include "host/cli/commands.hpp"
#include "host/cli/report.hpp"
#include "host/cpu/built_in.hpp"

namespace tercet {

int devices_command(const Arguments& arguments) {
  const CudaInventory cuda = find_cuda_devices();
  Json gpus = Json::array();
  std::string text = describe_device("cpu", arguments.threads) + '\n';
  for (const CudaDevice& gpu : cuda.devices) {
    text +=
        fmt::format("cuda {}: {}, sm_{}{}, {} multiprocessors, {:.0f} GiB\n", gpus.size(), gpu.name,
                    gpu.major, gpu.minor, gpu.multiprocessors, gpu.memory_bytes * 0x1p-30);
    gpus.push_back({{"name", gpu.name},
                    {"compute_capability", fmt::format("{}.{}", gpu.major, gpu.minor)},
                    {"multiprocessors", gpu.multiprocessors},
                    {"memory_bytes", gpu.memory_bytes}});
  }
  if (gpus.empty()) text += fmt::format("cuda: none, since {}\n", cuda.why_none);
  const Json json = {{"cpu", {{"simd", simd_description()}, {"threads", arguments.threads}}},
                     {"cuda", {{"compiled", cuda.compiled}, {"devices", gpus}}}};
  fmt::print("{}", arguments.json ? to_text(json) : text);
  return 0;
}

}  // namespace tercet
