#pragma once

#include "host/base/buffer.hpp"
#include "host/models/linear/regression.hpp"

namespace tercet::linear {

// A model's Display, with its arrays on a device.
class DeviceDisplay {
 public:
  // The model must outlive it.
  DeviceDisplay(const Regression& model, Device& device)
      : display_(model.display()), units_(device, model.units), shifts_(device, model.shifts) {
    if (display_.units != nullptr) display_.units = units_.data();
    if (display_.shifts != nullptr) display_.shifts = shifts_.data();
  }

  const Display& display() const { return display_; }

 private:
  Display display_;
  Mirror<const double> units_;
  Mirror<const double> shifts_;
};

}  // namespace tercet::linear
