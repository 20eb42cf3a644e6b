// A model's kernels include none of the toolkit's headers, so NVRTC's own two files suffice.
#include "cuda/nvrtc.hpp"

#include <fmt/core.h>
#include <nvrtc.h>

#include <algorithm>

#include "cuda/card/driver.hpp"
#include "cuda/card/toolkit.hpp"
#include "host/base/device.hpp"

#define TERCET_NVRTC(function) TERCET_TOOLKIT(nvrtc, function)

namespace tercet {
namespace {

void check_nvrtc(nvrtcResult status) {
  if (status != NVRTC_SUCCESS)
    throw DeviceError(
        fmt::format("NVRTC failed with {}", TERCET_NVRTC(nvrtcGetErrorString)(status)));
}

void destroy_program(nvrtcProgram program) { TERCET_NVRTC(nvrtcDestroyProgram)(&program); }

// The newest that NVRTC knows, up to the card's own.
int known_architecture(int architecture) {
  int count = 0;
  check_nvrtc(TERCET_NVRTC(nvrtcGetNumSupportedArchs)(&count));
  std::vector<int> known(count);  // In rising order.
  check_nvrtc(TERCET_NVRTC(nvrtcGetSupportedArchs)(known.data()));
  const auto newer = std::ranges::upper_bound(known, architecture);
  if (newer != known.begin()) return newer[-1];
  throw DeviceError(
      fmt::format("the GPU, sm_{}, is too old for NVRTC {}", architecture, nvrtc_version()));
}

template <class GetSize, class Get>
std::string result_of(nvrtcProgram program, GetSize get_size, Get get) {
  std::size_t size = 0;
  check_nvrtc(get_size(program, &size));
  std::string bytes(size, '\0');
  check_nvrtc(get(program, bytes.data()));
  return bytes;
}

}  // namespace

std::string nvrtc_version() {
  int major = 0;
  int minor = 0;
  check_nvrtc(TERCET_NVRTC(nvrtcVersion)(&major, &minor));
  return fmt::format("{}.{}", major, minor);
}

GpuCode compile_for_gpu(const std::string& source, const std::vector<std::string>& options,
                        int architecture) {
  const int known = known_architecture(architecture);
  const bool is_native = known == architecture;
  const std::string target =
      fmt::format("--gpu-architecture={}_{}", is_native ? "sm" : "compute", known);
  std::vector<const char*> texts = {"--std=c++20", "--device-as-default-execution-space",
                                    "--disable-warnings", target.c_str()};
  if (is_native) texts.push_back("--ptxas-options=--verbose");
  for (const std::string& option : options) texts.push_back(option.c_str());

  nvrtcProgram program = nullptr;
  check_nvrtc(
      TERCET_NVRTC(nvrtcCreateProgram)(&program, source.c_str(), "model.cu", 0, nullptr, nullptr));
  const card::Owned<nvrtcProgram, destroy_program> owner(program);
  const nvrtcResult status =
      TERCET_NVRTC(nvrtcCompileProgram)(program, static_cast<int>(texts.size()), texts.data());
  std::string log =
      result_of(program, TERCET_NVRTC(nvrtcGetProgramLogSize), TERCET_NVRTC(nvrtcGetProgramLog));
  std::erase(log, '\0');
  if (status == NVRTC_ERROR_COMPILATION) return {{}, log};
  check_nvrtc(status);
  return {is_native
              ? result_of(program, TERCET_NVRTC(nvrtcGetCUBINSize), TERCET_NVRTC(nvrtcGetCUBIN))
              : result_of(program, TERCET_NVRTC(nvrtcGetPTXSize), TERCET_NVRTC(nvrtcGetPTX)),
          log};
}

}  // namespace tercet
