#include <fmt/core.h>

#include "cuda/card.hpp"
#include "host/app/cli/commands.hpp"
#include "host/app/cli/report.hpp"
#include "host/cpu/built_in.hpp"

namespace tercet {
namespace {

struct DevicesCommand {
  bool as_json = false;

  void declare(const Options& options) { options.flag("--json", as_json, "Print JSON"); }

  int run() const;
};

int DevicesCommand::run() const {
  const CudaInventory cuda = find_cards();
  Json gpus = Json::array();
  std::string text = describe_device("cpu", available_threads()) + '\n';
  for (const Card& gpu : cuda.cards) {
    text +=
        fmt::format("cuda {}: {}, sm_{}{}, {} multiprocessors, {:.0f} GiB\n", gpus.size(), gpu.name,
                    gpu.major, gpu.minor, gpu.multiprocessors, gpu.memory_bytes * 0x1p-30);
    gpus.push_back({{"name", gpu.name},
                    {"compute_capability", fmt::format("{}.{}", gpu.major, gpu.minor)},
                    {"multiprocessors", gpu.multiprocessors},
                    {"memory_bytes", gpu.memory_bytes}});
  }
  if (gpus.empty()) text += fmt::format("cuda: none, since {}\n", cuda.why_none);
  const Json json = {{"cpu", {{"simd", simd_description()}, {"threads", available_threads()}}},
                     {"cuda", {{"compiled", cuda.compiled}, {"devices", gpus}}}};
  fmt::print("{}", as_json ? to_text(json) : text);
  return 0;
}

}  // namespace

Command devices_command() {
  return make_command<DevicesCommand>("devices", "List the processors found");
}

}  // namespace tercet
