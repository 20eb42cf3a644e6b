// The GPU, as the host sees it. These work in any build, and on a machine with no driver.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/backend.hpp"
#include "kernels/model/layout.hpp"
#include "problems/registry.hpp"

namespace tercet {

struct CudaDevice {
  std::string name;
  int major;  // Compute capability.
  int minor;
  int multiprocessors;
  std::size_t memory_bytes;
};

struct CudaInventory {
  bool compiled = false;
  std::vector<CudaDevice> devices;
  std::string why_none;
};

CudaInventory find_cuda_devices();

// On the first visible device, which must exist.
std::unique_ptr<Backend> make_cuda_backend(const AnyModel& model, std::span<const double> table,
                                           std::span<const Prior> priors);

// Machine code that holds `tercet_kernel`, for the job of this index in AnyJob.
using GpuCodeSource = std::function<std::string(std::size_t job)>;

// For a user's model. With `warps`, each NUTS chain has one.
std::unique_ptr<Backend> make_cuda_backend(const model::Layout& layout,
                                           std::span<const double> table,
                                           std::span<const Prior> priors, bool warps,
                                           const GpuCodeSource& code);

struct GpuCode {
  std::string machine_code;  // Empty if the source does not compile.
  std::string log;
};

// Through NVRTC, which needs the toolkit but no GPU. Throws InputError without it.
GpuCode compile_for_gpu(const std::string& source, const std::vector<std::string>& options,
                        int architecture);
std::string nvrtc_version();

}  // namespace tercet
