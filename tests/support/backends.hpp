// Runs a test suite once on each backend.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "cuda/cuda_backend.hpp"
#include "host/run/device.hpp"

namespace tercet {

// Without a GPU the cuda tests skip, or fail if TERCET_REQUIRE_GPU is set.
class OnEachBackend : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override {
    if (GetParam() != Device::cuda) return;
    const CudaInventory inventory = find_cuda_devices();
    if (!inventory.devices.empty()) return;
    if (std::getenv("TERCET_REQUIRE_GPU") != nullptr) {
      FAIL() << "TERCET_REQUIRE_GPU is set, but " << inventory.why_none;
    }
    GTEST_SKIP() << inventory.why_none;
  }
};

inline std::string backend_name(const testing::TestParamInfo<Device>& info) {
  return info.param == Device::cuda ? "cuda" : "cpu";
}

}  // namespace tercet

// For a suite that derives from OnEachBackend. Its tests are named Suite.Test/cpu and
// Suite.Test/cuda.
#define TERCET_ON_EACH_BACKEND(Suite)                                                           \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values(tercet::Device::cpu, tercet::Device::cuda), \
                           tercet::backend_name)
