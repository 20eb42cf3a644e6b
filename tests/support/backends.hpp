// Runs a test suite once on each backend.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <string>

#include "cuda/simulated/simulated_gpu.hpp"
#include "host/inference/processor.hpp"

namespace tercet {

// For a test's SetUp. Without a GPU the test skips, or fails if TERCET_REQUIRE_GPU is set.
inline void require_card() {
  const CudaInventory inventory = find_cards();
  if (!inventory.cards.empty()) return;
  if (std::getenv("TERCET_REQUIRE_GPU") != nullptr) {
    FAIL() << "TERCET_REQUIRE_GPU is set, but " << inventory.why_none;
  }
  GTEST_SKIP() << inventory.why_none;
}

class OnEachBackend : public testing::TestWithParam<DeviceChoice> {
 protected:
  void SetUp() override {
    if (GetParam() == DeviceChoice::cuda) require_card();
  }

  // Null for the CPU.
  static std::shared_ptr<Gpu> open_gpu() {
    if (GetParam() == DeviceChoice::cpu) return nullptr;
    return tercet::open_gpu(GetParam());
  }

  Device& device() {
    if (!gpu_) gpu_ = open_gpu();
    return gpu_ ? *gpu_ : host_device();
  }

 private:
  std::shared_ptr<Gpu> gpu_;
};

inline std::string backend_name(const testing::TestParamInfo<DeviceChoice>& info) {
  return std::string(name_of(info.param));
}

}  // namespace tercet

// For a suite that derives from OnEachBackend. Its tests are named Suite.Test/cpu,
// Suite.Test/cuda and Suite.Test/simulated.
#define TERCET_ON_EACH_BACKEND(Suite)                                                             \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                               \
                           testing::Values(tercet::DeviceChoice::cpu, tercet::DeviceChoice::cuda, \
                                           tercet::DeviceChoice::simulated),                      \
                           tercet::backend_name)
