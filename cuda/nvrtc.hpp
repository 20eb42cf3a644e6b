#pragma once

#include <string>
#include <vector>

namespace tercet {

struct GpuCode {
  // Machine code, or PTX for a card that is newer than NVRTC. Empty if the source does not compile.
  std::string code;
  std::string log;  // For machine code, it tells each kernel's registers and stack.
};

// Through NVRTC, which needs no GPU. They throw DeviceError if it cannot be found.
GpuCode compile_for_gpu(const std::string& source, const std::vector<std::string>& options,
                        int architecture);
std::string nvrtc_version();

}  // namespace tercet
