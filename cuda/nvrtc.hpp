#pragma once

#include <string>
#include <vector>

namespace tercet {

struct GpuCode {
  std::string machine_code;  // Empty if the source does not compile.
  std::string log;
};

// Through NVRTC, which needs the toolkit but no GPU. Throws InputError without it.
GpuCode compile_for_gpu(const std::string& source, const std::vector<std::string>& options,
                        int architecture);
std::string nvrtc_version();

}  // namespace tercet
