// The GPU, as the host sees it. These work in any build, and on a machine with no driver.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/backend.hpp"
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

}  // namespace tercet
