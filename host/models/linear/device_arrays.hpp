#pragma once

#include "host/base/buffer.hpp"
#include "kernels/gibbs/back_transform.hpp"

namespace tercet::linear {

// Holds a GPU's copies of the arrays that a kernel reads. A CPU reads the originals.
class DeviceArrays {
 public:
  explicit DeviceArrays(Device& device) : device_(device) {}

  // Turns a pointer into the host's memory, unless it is null, into one that the device can read.
  template <class T>
  void send(const T*& values, i64 count) {
    if (values == nullptr || device_.is_host()) return;
    const auto bytes = std::as_bytes(std::span(values, count));
    values = reinterpret_cast<const T*>(copies_.emplace_back(device_, bytes).data());
  }

  void send(BackTransform& transform) {
    send(transform.units, transform.size);
    send(transform.shifts, transform.size);
  }

 private:
  Device& device_;
  std::vector<Buffer<std::byte>> copies_;
};

}  // namespace tercet::linear
